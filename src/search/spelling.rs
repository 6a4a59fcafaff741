//! Writing a value out within a budget. Parts that are shared, and long numbers, can make its text far costlier than it was.

use std::fmt::{self, Write};
use std::time::Duration;

use kernel::budget::{Budget, Halt};
use kernel::check::MAX_CERTIFICATE_BYTES;
use kernel::value::Value;

/// What was found at the last moment is still written.
const LEAST_TIME: Duration = Duration::from_secs(2);
const BETWEEN_POLLS: usize = 1 << 20;

struct Page {
    text: String,
    budget: Budget,
    halt: Option<Halt>,
}

impl Page {
    fn make_room(&self, length: usize) -> Result<(), Halt> {
        if length as u64 > MAX_CERTIFICATE_BYTES {
            return Err(Halt::TooLarge("a value may be written out in at most 256 MiB".into()));
        }
        // Whoever asked for the text will copy it.
        self.budget.reserve(2 * length as u64)?;
        self.budget.poll()
    }
}

impl Write for Page {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let length = self.text.len() + piece.len();
        if length / BETWEEN_POLLS > self.text.len() / BETWEEN_POLLS {
            self.halt = self.make_room(length).err();
        }
        self.text += piece;
        self.halt.as_ref().map_or(Ok(()), |_| Err(fmt::Error))
    }
}

pub fn spelled(value: &Value, budget: &Budget) -> Result<String, Halt> {
    let mut page = Page {
        text: String::new(),
        budget: budget.for_at_least(LEAST_TIME),
        halt: None,
    };
    let _ = write!(page, "{value}");
    page.halt.map_or(Ok(page.text), Err)
}
