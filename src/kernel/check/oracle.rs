//! The checker's oracle: it answers the evaluator's big questions from the evidence alone.

use std::sync::Arc;

use super::examiner::Examiner;
use super::{loops, systems, table};
use crate::eval::{Evaluator, Oracle, Plain, Role, Sweep, Total, graph};
use crate::evidence::cases::{LoopQuestion, SystemQuestion};
use crate::evidence::json;
use crate::library::{Exhibit, Question};
use crate::value::{Flow, Inquiry, Res, State, StateQuestion, Type};

impl Oracle for Examiner<'_> {
    fn ask(&self, evaluator: &mut Evaluator, inquiry: &dyn Inquiry) -> Res {
        let question = Question::of(inquiry);
        let Some((exhibit, is_examined)) = self.exhibit(question) else {
            if self.expects_evidence {
                return Err(self.reject(format!("there is no evidence for the question {:.200}", json(question))));
            }
            return Plain.ask(evaluator, inquiry);
        };
        if !is_examined {
            let examine = || exhibit.examine(self.audit);
            self.note_or_reject(question, self.audit.divider.about(question, examine))?;
        }
        Ok(exhibit.answer().clone())
    }

    fn explore(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        let heading = SystemQuestion::from(question);
        let Some((Exhibit::System { finding, .. }, examined)) = self.exhibit(&heading) else {
            return graph::explore(evaluator, question);
        };
        if !examined {
            let examine = || systems::examine(self.audit, evaluator, question, finding);
            self.note_or_reject(&heading, self.audit.divider.about(&heading, examine))?;
        }
        // A trace shows a shortest path, but not that it is the first one.
        if let StateQuestion::Path { .. } = question {
            graph::explore(evaluator, question)
        } else {
            Ok(finding.answer.clone())
        }
    }

    fn worth(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res {
        let heading = SystemQuestion::game(position);
        let Some((Exhibit::System { finding, .. }, examined)) = self.exhibit(&heading) else {
            return Plain.worth(evaluator, position);
        };
        if !examined {
            let examine = || table::examine(self, evaluator, position, finding);
            self.note_or_reject(&heading, self.audit.divider.about(&heading, examine))?;
        }
        let is_pair = Type::Str.pair(Type::Number).describes(&finding.answer);
        is_pair
            .then(|| finding.answer.clone())
            .ok_or_else(|| self.reject("the answer is no outcome".into()))
    }

    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        let divider = &self.audit.divider;
        let question = (sweep.role != Role::Inner && !divider.is_whole()).then(|| LoopQuestion::new(evaluator, sweep));
        divider.about(&question, || loops::sweep(self, evaluator, sweep, total))
    }

    fn look_into(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        loops::look_into(self, evaluator, sweep, total)
    }
}
