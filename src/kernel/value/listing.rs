//! A domain that can be walked in pieces.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use dashu_int::IBig;

use super::Value;
use crate::budget::{Halt, Meter};

/// `Break` means that a loop has met the case that settles it.
pub type Flow = ControlFlow<()>;

pub fn stop_if(settled: bool) -> Flow {
    if settled {
        ControlFlow::Break(())
    } else {
        ControlFlow::Continue(())
    }
}

/// Receives members in order, and may end the walk.
pub type Visitor<'a> = dyn FnMut(Value) -> Flow + 'a;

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
    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Result<Flow, Halt>;
}

/// Members that have been written out.
pub struct Items(pub Arc<[Value]>);

impl Listing for Items {
    fn positions(&self) -> u64 {
        self.0.len() as u64
    }

    fn walk(&self, positions: Range<u64>, _: &Meter, visit: &mut Visitor) -> Result<Flow, Halt> {
        let members = &self.0[positions.start as usize..positions.end as usize];
        Ok(members.iter().cloned().try_for_each(visit))
    }
}

pub struct Integers {
    pub first: IBig,
    pub count: u64,
}

impl Listing for Integers {
    fn positions(&self) -> u64 {
        self.count
    }

    fn walk(&self, mut positions: Range<u64>, _: &Meter, visit: &mut Visitor) -> Result<Flow, Halt> {
        let first = i64::try_from(&self.first + positions.start);
        let end = i64::try_from(&self.first + positions.end);
        Ok(match (first, end) {
            (Ok(first), Ok(end)) => (first..end).try_for_each(|n| visit(Value::Int(n))),
            _ => positions.try_for_each(|offset| visit((&self.first + offset).into())),
        })
    }
}
