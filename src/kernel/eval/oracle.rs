//! Whoever answers for what is too big to evaluate plainly: the engines by searching, the checker from evidence.

use std::sync::Arc;

use super::formula::{FairRun, RunQuestion};
use super::{Evaluator, Role, Sweep, Total, graph, retrograde, runs};
use crate::budget::{Halt, Meter};
use crate::tree::Fold;
use crate::value::octal::{HeapQuestion, Octal};
use crate::value::spool::Lines;
use crate::value::{
    Class, Flow, GameValue, Host, Inquiry, Items, Listing, MoveVisitor, Notes, Outcome, Res, State, StateQuestion,
    Terms, Value,
};

/// A shorter loop than this has no evidence in a certificate.
const NEVER_RECORDED: u64 = 4096;

/// Each method's default is the plain rule, which says what any other must give.
pub trait Oracle: Sync {
    fn ask(&self, evaluator: &mut Evaluator, question: &dyn Inquiry) -> Res {
        question.answer_plainly(evaluator)
    }

    /// What a definition of the library gives, or `None` to have it evaluated.
    fn defined(&self, _: &Meter, _name: &str, _arguments: &[Value]) -> Res<Option<Value>> {
        Ok(None)
    }

    fn listing(&self, evaluator: &mut Evaluator, class: &Arc<dyn Class>) -> Res<Arc<dyn Listing>> {
        Ok(Arc::clone(class).listing(&evaluator.meter)?)
    }

    /// The states at this distance, ascending.
    fn layer(&self, evaluator: &mut Evaluator, start: &Arc<State>, distance: u64) -> Res<Arc<dyn Listing>> {
        Ok(Arc::new(Items(graph::layer(evaluator, start, distance)?)))
    }

    fn explore(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        graph::explore(evaluator, question)
    }

    fn game(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<GameValue> {
        graph::game(evaluator, position)
    }

    /// The pair of a position's outcome and remoteness.
    fn worth(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res {
        retrograde::worth(evaluator, position).map(Value::from)
    }

    fn wins(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<bool> {
        Ok(self.worth(evaluator, position)?.items()[0] == Outcome::Win.name().into())
    }

    fn run(&self, evaluator: &mut Evaluator, question: &RunQuestion) -> Res<Option<FairRun>> {
        runs::find(evaluator, question)
    }

    /// Whether a loop over the states reachable from `start` meets a case that ends it, or `None` to have it run. It is asked
    /// only within a sweep, where nothing reads the case.
    fn is_ended(&self, _: &mut Evaluator, _: Fold, _start: &Arc<State>) -> Res<Option<bool>> {
        Ok(None)
    }

    fn heaps(&self, evaluator: &mut Evaluator, game: &Octal, question: &HeapQuestion) -> Res {
        Ok(evaluator.context.heaps.answer(game, question, &evaluator.meter)?)
    }

    /// Runs a long loop to its end, which lies past the last position if its listing is cut short.
    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        evaluator.run(sweep, 0..sweep.listing.positions(), total)
    }

    /// Runs a short loop. It must use this evaluator, so that any long loops inside come to light.
    fn look_into(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        evaluator.run(sweep, 0..sweep.listing.positions(), total)
    }
}

/// Answers everything by the rules alone.
pub struct Plain;

impl Oracle for Plain {}

/// For work on what the claim might never reach. It declines whatever could have evidence of its own.
pub struct Silent;

const MIGHT_HAVE_EVIDENCE: Halt = Halt::Declined("it might have evidence");

impl Oracle for Silent {
    fn ask(&self, _: &mut Evaluator, _: &dyn Inquiry) -> Res {
        Err(MIGHT_HAVE_EVIDENCE.into())
    }

    fn layer(&self, _: &mut Evaluator, _: &Arc<State>, _: u64) -> Res<Arc<dyn Listing>> {
        Err(MIGHT_HAVE_EVIDENCE.into())
    }

    fn explore(&self, _: &mut Evaluator, _: &StateQuestion) -> Res {
        Err(MIGHT_HAVE_EVIDENCE.into())
    }

    fn game(&self, _: &mut Evaluator, _: &Arc<State>) -> Res<GameValue> {
        Err(MIGHT_HAVE_EVIDENCE.into())
    }

    fn worth(&self, _: &mut Evaluator, _: &Arc<State>) -> Res {
        Err(MIGHT_HAVE_EVIDENCE.into())
    }

    fn run(&self, _: &mut Evaluator, _: &RunQuestion) -> Res<Option<FairRun>> {
        Err(MIGHT_HAVE_EVIDENCE.into())
    }

    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        let listing = sweep.listing;
        if sweep.role != Role::Inner && listing.positions().saturating_mul(listing.weight()) >= NEVER_RECORDED {
            return Err(MIGHT_HAVE_EVIDENCE.into());
        }
        Plain.sweep(evaluator, sweep, total)
    }
}

impl Host for Evaluator<'_> {
    fn meter(&self) -> &Meter {
        &self.meter
    }

    fn notes(&mut self) -> &mut Notes {
        &mut self.notes
    }

    fn terms(&self, file: &str) -> &Terms {
        &self.context.program.sequences[file]
    }

    fn graph_file(&self, file: &str) -> Arc<Lines> {
        self.context.program.graph_files[file].clone()
    }

    fn moves_of_system(&mut self, system: usize, from: &State, visit: &mut MoveVisitor) -> Res<()> {
        self.each_move(system, from, visit)
    }

    fn explore_plainly(&mut self, question: &StateQuestion) -> Res {
        graph::explore(self, question)
    }

    fn ask(&mut self, question: &dyn Inquiry) -> Res {
        self.oracle.ask(self, question)
    }

    fn listing(&mut self, class: &Arc<dyn Class>) -> Res<Arc<dyn Listing>> {
        self.oracle.listing(self, class)
    }

    fn layer(&mut self, start: &Arc<State>, distance: u64) -> Res<Arc<dyn Listing>> {
        self.oracle.layer(self, start, distance)
    }

    fn explore(&mut self, question: &StateQuestion) -> Res {
        self.oracle.explore(self, question)
    }

    fn game(&mut self, position: &Arc<State>) -> Res<GameValue> {
        if self
            .system_of(position)
            .is_some_and(|system| !system.endings.is_empty())
        {
            return Err(
                "a game that has `ends` has no Grundy value and no misère form: ask for its `outcome`"
                    .to_string()
                    .into(),
            );
        }
        self.oracle.game(self, position)
    }

    fn worth(&mut self, position: &Arc<State>) -> Res {
        self.oracle.worth(self, position)
    }

    fn wins(&mut self, position: &Arc<State>) -> Res<bool> {
        self.oracle.wins(self, position)
    }

    fn heaps(&mut self, game: &Octal, question: &HeapQuestion) -> Res {
        self.oracle.heaps(self, game, question)
    }
}
