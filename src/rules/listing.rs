//! A domain that can be walked in pieces.

use std::ops::{ControlFlow, Range};

use crate::budget::{Halt, Meter};
use crate::value::Value;

/// Receives members in order, and may end the walk.
pub type Visitor<'a> = dyn FnMut(Value) -> ControlFlow<()> + 'a;

/// The members of a domain, laid along numbered positions. A position holds any number of members, perhaps none.
///
/// Positions name chunks in certificates, so an engine's listing must lay its members on the same positions as the
/// plain listing of the same domain.
pub trait Listing: std::any::Any + Send + Sync {
    /// Saturates at `u64::MAX`.
    fn positions(&self) -> u64;

    /// For whoever has walked every position and would conclude that there is no other member. An engine passes over
    /// empty positions in bulk, so it can reach the end of a listing that is cut short.
    fn require_whole(&self) -> Result<(), Halt> {
        if self.positions() == u64::MAX {
            return Err(Halt::TooLarge(
                "a loop has 2^64 candidates or more, and the first 2^64 do not settle it".into(),
            ));
        }
        Ok(())
    }

    /// Roughly how many candidates one position stands for. It depends on the domain alone.
    fn weight(&self) -> u64 {
        1
    }

    /// Visits the members at these positions, in the domain's order.
    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Result<ControlFlow<()>, Halt>;
}
