//! A family of questions that have evidence of their own.

use serde::Serialize;

use super::{Audit, Coverage, Fault, Finding};
use crate::value::{Host, Res};

/// The engines answer a question by searching, the checker by examining evidence, and `--plain` by the rules. Its JSON
/// heads its evidence, and no question of another family has the same.
pub trait Family: Serialize {
    type Evidence;

    fn answer_plainly(&self, host: &mut dyn Host) -> Res;

    /// Confirms the answer from the evidence, and notes in the audit whatever it had to take on trust.
    fn examine(&self, finding: &Finding<Self::Evidence>, audit: &Audit) -> Result<(), Fault>;

    fn coverage(&self, finding: &Finding<Self::Evidence>) -> Option<Coverage>;
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("its maps have string keys")
}

/// Defines `Question` and `Exhibit`, each with an arm for each family.
macro_rules! families {
    ($($name:ident: $family:ty,)*) => {
        use $crate::evidence::cases::{LoopEvidence, LoopQuestion, SystemEvidence, SystemQuestion, states_covered};
        use $crate::evidence::{Audit, Coverage, Family, Fault, Finding, json};

        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        #[serde(untagged)]
        pub enum Question {
            $($name($family),)*
        }

        impl Question {
            /// The question that an oracle has been given.
            pub fn of(inquiry: &dyn $crate::value::Inquiry) -> &Self {
                (inquiry as &dyn std::any::Any).downcast_ref().expect("there is no other kind of inquiry")
            }
        }

        impl $crate::value::Inquiry for Question {
            fn answer_plainly(&self, host: &mut dyn Host) -> Res {
                match self {
                    $(Self::$name(question) => Family::answer_plainly(question, host),)*
                }
            }
        }

        /// A question that the evaluator asked, with its answer and evidence.
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(tag = "family", rename_all = "kebab-case", deny_unknown_fields)]
        pub enum Exhibit {
            $($name { question: $family, finding: Finding<<$family as Family>::Evidence> },)*
            System { question: SystemQuestion, finding: Finding<SystemEvidence> },
            Loop { question: LoopQuestion, finding: Finding<LoopEvidence> },
        }

        impl Exhibit {
            /// The question's JSON.
            pub fn heading(&self) -> String {
                match self {
                    $(Self::$name { question, .. } => json(question),)*
                    Self::System { question, .. } => json(question),
                    Self::Loop { question, .. } => json(question),
                }
            }

            pub fn answer(&self) -> &$crate::value::Value {
                match self {
                    $(Self::$name { finding, .. } => &finding.answer,)*
                    Self::System { finding, .. } => &finding.answer,
                    Self::Loop { finding, .. } => &finding.answer,
                }
            }

            /// Examines the answer to a family's question. The evidence for a loop or a system needs the evaluator.
            pub fn examine(&self, audit: &Audit) -> Result<(), Fault> {
                match self {
                    $(Self::$name { question, finding } => question.examine(finding, audit),)*
                    Self::System { .. } | Self::Loop { .. } => {
                        Err(Fault::Rejected("the evidence is of another family".into()))
                    }
                }
            }

            pub fn coverage(&self) -> Option<Coverage> {
                match self {
                    $(Self::$name { question, finding } => question.coverage(finding),)*
                    Self::System { finding, .. } => states_covered(finding),
                    Self::Loop { .. } => None,
                }
            }
        }

        $(
            impl From<$family> for Question {
                fn from(question: $family) -> Self {
                    Self::$name(question)
                }
            }

            impl From<($family, Finding<<$family as Family>::Evidence>)> for Exhibit {
                fn from((question, finding): ($family, Finding<<$family as Family>::Evidence>)) -> Self {
                    Self::$name { question, finding }
                }
            }
        )*
    };
}
pub(crate) use families;
