//! A loop that a solver has settled: its witness is replayed, and its refutation is checked against clauses derived here.

use std::io::BufReader;

use lz4_flex::frame::FrameDecoder;

use super::encoding::circuit::{Circuit, FALSE, Literal};
use super::encoding::clauses::Cnf;
use super::encoding::{Encoding, Goal, encode};
use super::examiner::Examiner;
use super::lrat;
use crate::budget::Meter;
use crate::eval::{Evaluator, Nesting, Role, Sweep, Total};
use crate::evidence::Piece::{Proof, Witness};
use crate::evidence::cases::{LoopEvidence, LoopProof, LoopQuestion, LoopWitness, Refutation};
use crate::evidence::{Fault, Finding, require};
use crate::tree::Reducer;
use crate::value::{Flow, Res, Type, Value};

/// Within a loop that is said to be opened, loops leave evidence as they do for the first values of an open binder.
/// The figure is part of the format: it decides which of them are short enough to be looked into.
pub const OPENED: Nesting = Nesting::Outside { breadth: 16 };

/// What the evidence says of a loop.
enum Said<'f> {
    /// These members have a case that ends it.
    Ended(&'f [Value]),
    /// No case ends it. These members, if any, have a case that asserts something.
    Exhausted(Option<&'f [Value]>, &'f Refutation),
    /// These members have a case that gives the answer, and no case is better.
    Attained(&'f [Value], &'f Refutation),
    /// No case asserts anything.
    Empty(&'f Refutation),
}

fn without_safety(finding: &Finding<LoopEvidence>) -> (&[LoopEvidence], Option<&Refutation>) {
    match &finding.evidence[..] {
        [others @ .., Proof(LoopProof::Safety(safety))] => (others, Some(safety)),
        all => (all, None),
    }
}

impl<'f> Said<'f> {
    fn by(finding: &'f Finding<LoopEvidence>, reducer: Reducer) -> Result<Self, Fault> {
        let nothing = if reducer.stops_early() {
            false.into()
        } else {
            Value::List([].into())
        };
        let is_nothing = finding.answer == nothing;
        Ok(match (without_safety(finding).0, reducer.stops_early()) {
            ([Witness(LoopWitness::Case { members, .. })], true) if finding.answer.is_true() => Self::Ended(members),
            ([Proof(LoopProof::Refutation(proof))], true) if is_nothing => Self::Exhausted(None, proof),
            (
                [
                    Witness(LoopWitness::Case { members, .. }),
                    Proof(LoopProof::Refutation(proof)),
                ],
                true,
            ) if is_nothing => Self::Exhausted(Some(members), proof),
            (
                [
                    Witness(LoopWitness::Case { members, .. }),
                    Proof(LoopProof::Refutation(proof)),
                ],
                false,
            ) if finding.answer.items().len() == 1 => Self::Attained(members, proof),
            ([Proof(LoopProof::Emptiness(proof))], _) if is_nothing => Self::Empty(proof),
            _ => return Err(Fault::Rejected("the evidence does not fit the loop".into())),
        })
    }
}

pub fn sweep(
    examiner: &Examiner,
    evaluator: &mut Evaluator,
    sweep: &Sweep,
    (question, finding): (&LoopQuestion, &Finding<LoopEvidence>),
    total: &mut Total,
) -> Res<Flow> {
    let audit = examiner.audit;
    let mut examine = || {
        let (goal, refutation) = match Said::by(finding, sweep.fold.reducer)? {
            Said::Ended(_) => (Goal::Ends, None),
            Said::Exhausted(_, refutation) => (Goal::Ends, Some(refutation)),
            Said::Attained(_, refutation) => (Goal::Betters(finding.answer.items()[0].clone()), Some(refutation)),
            Said::Empty(refutation) => (Goal::Asserts, Some(refutation)),
        };
        // Even a witness needs this, to show that no earlier case is an error.
        let encoding = encode(evaluator, sweep, &goal, &audit.replay)?;
        let safety = without_safety(finding).1;
        require!(
            safety.is_some() == (encoding.fails != FALSE),
            "it must show that no case fails just if some case might"
        );
        for (root, refutation) in [(encoding.fails, safety), (encoding.root, refutation)] {
            if let Some(refutation) = refutation
                && let Some(_under_way) = audit.divider.undivided("the refutation")
            {
                let meter = audit.replay.meter();
                let formula = formula(&encoding.circuit, root, refutation, &meter)?;
                let file = examiner.proofs.open(&refutation.proof);
                let file = file.map_err(|cause| Fault::Rejected(format!("the refutation cannot be read: {cause}")))?;
                lrat::check(
                    formula,
                    BufReader::with_capacity(1 << 16, meter.budget().reader(FrameDecoder::new(file))),
                    &meter,
                )?;
            }
        }
        take_in(evaluator, sweep, &encoding, finding, total)
    };
    examine().map_err(|fault| match fault {
        Fault::Halted(halt) => halt.into(),
        Fault::Rejected(rule) => examiner.reject(format!("{rule}, in {:.200}", question.of)),
    })
}

/// The clauses that a refutation is of. They have a model if the root can be true.
fn formula(circuit: &Circuit, root: Literal, refutation: &Refutation, meter: &Meter) -> Result<Cnf, Fault> {
    let Refutation { order, symmetries, .. } = refutation;
    let mut formula = Cnf::new(circuit, root, meter)?;
    require!(
        order.iter().all(|&literal| circuit.is_input(literal)),
        "the order has a literal that is of no input"
    );
    let beneath = circuit.beneath(root);
    for (number, symmetry) in (1..).zip(symmetries) {
        meter.tick(order.len() as u64)?;
        require!(
            circuit.is_kept_by(symmetry, root, &beneath, meter)?,
            "symmetry {number} does not keep the formula"
        );
        formula.break_symmetry(symmetry, order)?;
    }
    Ok(formula)
}

/// Whether the evaluator must be shown a case that asserts something, to know that the claim is not vacuous.
pub fn needs_example(sweep: &Sweep, encoding: &Encoding) -> bool {
    sweep.fold.node.has_premise() || (sweep.role == Role::Outermost && !is_one_each(sweep, encoding))
}

fn is_one_each(sweep: &Sweep, encoding: &Encoding) -> bool {
    sweep.fold.is_one_each(sweep.binder + encoding.members.len() - 1)
}

/// Has the effect of running the loop, if the finding's refutations are sound.
pub fn take_in(
    evaluator: &mut Evaluator,
    sweep: &Sweep,
    encoding: &Encoding,
    finding: &Finding<LoopEvidence>,
    total: &mut Total,
) -> Result<Flow, Fault> {
    evaluator.notes.merge(&encoding.notes);
    let has_premise = sweep.fold.node.has_premise();
    let is_own = sweep.role == Role::Outermost;
    let mut replayed = Total::new(sweep.fold.reducer);
    match Said::by(finding, sweep.fold.reducer)? {
        Said::Ended(members) => {
            require!(
                replay(evaluator, sweep, encoding, members, total)?.is_break(),
                "the witness does not end the loop"
            );
            evaluator.notes.is_uncounted |= is_own;
            return Ok(Flow::Break(()));
        }
        Said::Attained(members, _) => {
            let _ = replay(evaluator, sweep, encoding, members, &mut replayed)?;
            require!(
                replayed.summary() == finding.answer,
                "the witness does not attain the answer"
            );
            total.merge(&evaluator.meter, replayed.cases, &finding.answer)?;
            return Ok(Flow::Continue(()));
        }
        Said::Empty(_) if !has_premise => return Ok(Flow::Continue(())),
        Said::Empty(_) => {}
        Said::Exhausted(None, _) => require!(!needs_example(sweep, encoding), "there is no example of a case"),
        Said::Exhausted(Some(members), _) => {
            let was_met = std::mem::replace(&mut evaluator.premise_met, false);
            let flow = replay(evaluator, sweep, encoding, members, &mut replayed)?;
            let asserts = !replayed.cases.is_zero() && evaluator.premise_met == has_premise;
            evaluator.premise_met |= was_met;
            require!(
                flow.is_continue() && asserts,
                "the example ends the loop, or asserts nothing"
            );
        }
    }
    if is_one_each(sweep, encoding) {
        total.cases += &encoding.size;
    } else {
        total.cases += replayed.cases;
        evaluator.notes.is_uncounted |= is_own;
    }
    Ok(Flow::Continue(()))
}

/// Runs the cases beneath one member for each of the encoding's binders.
pub fn replay(
    evaluator: &mut Evaluator,
    sweep: &Sweep,
    encoding: &Encoding,
    members: &[Value],
    total: &mut Total,
) -> Result<Flow, Fault> {
    require!(
        members.len() == encoding.members.len(),
        "the witness must have {} members",
        encoding.members.len()
    );
    let outer = std::mem::replace(&mut evaluator.nesting, Nesting::Inside);
    let mut run = || {
        for (index, member) in (sweep.binder..).zip(members) {
            let argument = &sweep.fold.node.args[index];
            let domain = if index == sweep.binder {
                sweep.collection.clone()
            } else {
                evaluator.lazy(argument)?
            };
            let has_its_type = argument.ty.member().unwrap_or(Type::Never).describes(member);
            require!(
                has_its_type && evaluator.host().contains(&domain, member)?,
                "the witness is outside its domain"
            );
            evaluator.assign(&sweep.fold.binders[index].pattern, member.clone());
        }
        Ok(evaluator.bind(sweep.fold, sweep.binder + members.len(), total)?)
    };
    let outcome = run();
    evaluator.nesting = outer;
    outcome
}
