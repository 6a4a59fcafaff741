//! The keys of format 1, so that work saved under them is carried on. They hash a claim's text as it was typed.

use std::sync::OnceLock;

use dashu_base::{BitTest, UnsignedAbs};
use kernel::evidence::json;
use kernel::tree::Program;

use super::Work;
use crate::job::{CLAIM, stem};

pub struct Keys<'a> {
    program: &'a Program,
    meaning: OnceLock<Option<String>>,
}

impl<'a> Keys<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            meaning: OnceLock::new(),
        }
    }

    pub fn of(&self, work: &Work) -> Option<String> {
        let written = &self.program.written;
        let meaning = self
            .meaning
            .get_or_init(|| self.hash_with_data(&written.prelude))
            .as_ref()?;
        Some(match work {
            Work::Claim => format!("{CLAIM}{}", stem(&written.source())),
            Work::WholeClaim { upto, .. } => {
                let reach = upto.map_or("Onward".into(), |upto| format!("To({upto})"));
                format!("all of claim {}, {reach}", self.hash_with_data(&written.source())?)
            }
            Work::Loop { question, has_premise } => json(&(meaning, (question, has_premise))),
            Work::Intervals { .. } | Work::StatesOnDisk { .. } => return None,
            Work::Answer(question) => json(&(meaning, question)),
            Work::States { start, keeps_levels } => json(&(meaning, ("states", start.to_string(), keeps_levels))),
            Work::Game(instance) => json(&(meaning, ("game", &instance.name, &instance.arguments))),
        })
    }

    /// `None` if a term has over 128 bits. Format 1 left out its middle digits, so the work could be of another file.
    fn hash_with_data(&self, text: &str) -> Option<String> {
        let mut files = Vec::new();
        for (file, terms) in &self.program.sequences {
            if terms
                .iter()
                .any(|(index, term)| index.unsigned_abs().max(term.unsigned_abs()).bit_len() > 128)
            {
                return None;
            }
            let terms: Vec<String> = terms.iter().map(|(index, term)| format!("{index}: {term}")).collect();
            files.push(format!("{file:?}: {{{}}}", terms.join(", ")));
        }
        Some(blake3::hash(format!("{text} {{{}}}", files.join(", ")).as_bytes()).to_string())
    }
}
