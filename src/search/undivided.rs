//! Claims that are one walk through a system's states. Sharing out each level would take a round of shards for each,
//! so one shard decides the claim, and its certificate is the saved answer.

use super::verdict::{Outcome, Reach, Verifier};
use crate::budget::{Budget, Halt};
use crate::certificate::Certificate;
use crate::lang::attempt::Standing;
use crate::lang::builtins::Builtin;
use crate::lang::tree::{Expr, Op, Program};

/// A decided claim as it is saved: its certificate, explanation and remarks.
#[derive(serde::Serialize, serde::Deserialize)]
struct Saved(Box<Certificate>, Vec<String>, #[serde(default)] Vec<String>);

/// Whether the claim loops over reachable states or values a game, other than in each case of another loop.
pub fn is_one_walk(program: &Program) -> bool {
    let is_reachable = |node: &Expr| matches!(node.op, Op::Builtin(Builtin::Reachable));
    let (mut seen, mut todo) = (vec![false; program.functions.len()], vec![&program.statement.body]);
    while let Some(node) = todo.pop() {
        match (&node.op, node.as_fold()) {
            (Op::Builtin(Builtin::Grundy | Builtin::Wins), _) => return true,
            // The first values of an open binder are not shared out, so what is under it counts as outermost.
            (_, Some(fold)) => match node.args[..fold.binders.len()].get(usize::from(fold.is_open())) {
                Some(domain) if program.reaches(domain, |_| true, is_reachable) => return true,
                Some(domain) => todo.push(domain),
                None => todo.extend(&node.args),
            },
            (&Op::Call(_, index), _) if !std::mem::replace(&mut seen[index], true) => {
                todo.extend(program.functions[index].clauses.iter().map(|clause| &clause.body).chain(&node.args));
            }
            _ => todo.extend(&node.args),
        }
    }
    false
}

pub fn decide(
    verifier: &Verifier,
    program: &Program,
    reach: &Reach,
    budget: &Budget,
    finished: &mut dyn FnMut(&Standing),
) -> Outcome {
    verifier.driver.begin(&program.written.source());
    let claim = blake3::hash(format!("{} {:?}", program.written.source(), program.sequences).as_bytes());
    let mut error = None;
    let decided = verifier.driver.solve(&format!("all of claim {claim}, {reach:?}"), budget, |job| {
        job.undivided(|job| {
            let alone = Verifier::new(job.alone(), verifier.search);
            let outcome = alone.decide(program, reach, &job.budget, finished);
            alone.driver.save()?;
            match outcome {
                Outcome::Decided { certificate, explanation, remarks, .. } => {
                    Ok(Saved(certificate, explanation, remarks))
                }
                Outcome::Undecided { halt, .. } => Err(halt),
                Outcome::Error(diagnostic) => {
                    error = Some(Outcome::Error(diagnostic));
                    Err(Halt::Cancelled)
                }
            }
        })
    });
    match decided {
        Ok(Saved(certificate, explanation, remarks)) => Outcome::Decided {
            certificate: Box::new(certificate.made_public(program)),
            explanation,
            limit: None,
            remarks,
        },
        Err(halt) => error.unwrap_or_else(|| Outcome::halted(halt)),
    }
}
