//! The built-ins that are defined in the language.
//!
//! In a topic's `.claims` file, the comment above a definition is its help, and a last comment line that begins
//! `Example:` is a condition that must be true. A definition sees only built-ins, so no user's name changes its meaning.

use std::sync::LazyLock;

use super::{TOPICS, Topic};
use crate::source::File;
use crate::syntax::{self, Item};
use crate::tree::{Clause, Name};

pub struct Defined {
    pub name: Name,
    pub usage: String,
    pub help: String,
    pub example: String,
    pub clauses: Vec<Clause>,
}

static BY_TOPIC: LazyLock<Vec<Vec<Defined>>> = LazyLock::new(|| TOPICS.iter().map(read).collect());

pub fn defined() -> impl Iterator<Item = &'static Defined> {
    BY_TOPIC.iter().flatten()
}

/// Each topic, with its definitions.
pub fn topics() -> impl Iterator<Item = (&'static Topic, &'static Vec<Defined>)> {
    TOPICS.iter().zip(&*BY_TOPIC)
}

fn read(topic: &Topic) -> Vec<Defined> {
    let file = File::new(topic.name, topic.definitions);
    let mut found = Vec::<Defined>::new();
    for item in syntax::items(&file).expect("the library can be parsed") {
        let Item::Def(name, clause) = item else {
            panic!("the library holds only definitions")
        };
        match found.last_mut() {
            Some(last) if last.name == name => last.clauses.push(clause),
            _ => found.push(Defined::new(name, clause)),
        }
    }
    found
}

impl Defined {
    fn new(name: Name, first: Clause) -> Self {
        let above = &first.span.file.text[..first.span.bytes.start];
        let mut comment: Vec<&str> = above.lines().rev().map_while(|line| line.strip_prefix("# ")).collect();
        comment.reverse();
        let comment = comment.join(" ");
        let (help, example) = comment
            .split_once(" Example: ")
            .expect("each definition has its help and an example");
        let (head, _) = first.span.text().split_once(" =").expect("a clause has a body");
        Self {
            name,
            usage: head.trim_start_matches("def ").into(),
            help: help.into(),
            example: example.into(),
            clauses: vec![first],
        }
    }

    /// Its definition, as it is written.
    pub fn text(&self) -> String {
        self.clauses
            .iter()
            .map(|clause| clause.span.text())
            .collect::<Vec<_>>()
            .join("\n")
    }
}
