//! Working out, by the plain evaluator, what does not depend on the member.

use kernel::budget::{Budget, Halt};
use kernel::eval::{Context, Evaluator, Nesting, Silent};
use kernel::value::{Res, Value};

/// For all the constants of one loop.
const STEPS: u64 = 10_000_000;

pub struct Constants<'a>(Evaluator<'a>);

impl<'a> Constants<'a> {
    /// The context should be apart from the search's own, so that the steps do not depend on what that remembers.
    pub fn new(context: &'a Context<'a>, budget: &Budget) -> Self {
        Self(Evaluator::in_frame(
            context,
            &Silent,
            &budget.with_steps(STEPS),
            Vec::new(),
            Nesting::Inside,
        ))
    }

    /// `None` if the work fails, is long, or leaves anything for a certificate.
    pub fn get(&mut self, work: impl FnOnce(&mut Evaluator<'a>) -> Res) -> Option<Value> {
        let value = work(&mut self.0).ok();
        let notes = std::mem::take(&mut self.0.notes);
        value.filter(|_| notes.is_empty())
    }

    pub fn poll(&self) -> Result<(), Halt> {
        self.0.meter.budget().poll()
    }
}
