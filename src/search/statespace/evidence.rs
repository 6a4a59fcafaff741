//! The evidence for an answer about a system.

use kernel::eval::Evaluator;
use kernel::evidence::cases::{SystemEvidence, SystemQuestion, SystemRecount, SystemWitness};
use kernel::evidence::{Finding, Piece};
use kernel::library::Exhibit;
use kernel::value::{Res, StateQuestion, Value};

use super::Systems;

impl Systems<'_> {
    /// The answer to a question about a system, with the layers behind it and a trace if there is one.
    pub fn exhibit(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res<Exhibit> {
        let finding = match question {
            StateQuestion::Layers { .. } => {
                let layers = self.answer(evaluator, question)?;
                Finding {
                    evidence: vec![recount(&layers)],
                    answer: layers,
                }
            }
            StateQuestion::Distance { from, to } | StateQuestion::Path { from, to } => {
                let path = self.answer(
                    evaluator,
                    &StateQuestion::Path {
                        from: from.clone(),
                        to: to.clone(),
                    },
                )?;
                let moves = (!path.items().is_empty())
                    .then(|| evaluator.host().move_names(path.items()))
                    .transpose()?;
                let depth = moves.as_ref().map(|moves| moves.len() as u64);
                let layers = self.answer(
                    evaluator,
                    &StateQuestion::Layers {
                        start: from.clone(),
                        depth,
                    },
                )?;
                let trace = moves.map(|moves| Piece::Witness(SystemWitness::Trace { moves }));
                let evidence = [recount(&layers)].into_iter().chain(trace).collect();
                Finding {
                    answer: depth.map_or(Value::Infinity, Value::from),
                    evidence,
                }
            }
        };
        Ok(Exhibit::System {
            question: SystemQuestion::from(question),
            finding,
        })
    }
}

fn recount(layers: &Value) -> SystemEvidence {
    Piece::Recount(SystemRecount::Layers {
        sizes: layers.items().iter().filter_map(Value::as_u64).collect(),
    })
}
