//! Writing a certificate, and summing it up for a reader. The checker uses none of this.

use std::collections::BTreeMap;

use super::{Certificate, Decision, FORMAT, apart};
use crate::evidence::{Coverage, json};
use crate::library::Exhibit;
use crate::tree::{Expectation, Expr, Form, Program, Statement, Variable};
use crate::value::Value;
use crate::value::spool::Digest;

impl Certificate {
    /// The same with its longest answers left to side files, and the contents of those.
    pub fn split(&self) -> (Self, Vec<(Digest, String)>) {
        let mut rest = Self {
            answers: Vec::new(),
            ..self.clone()
        };
        let mut files = Vec::new();
        for answer in &self.answers {
            match apart(answer) {
                Some(file) => files.push(file),
                None => rest.answers.push(answer.clone()),
            }
        }
        rest.answer_files.extend(files.iter().map(|(digest, _)| digest.clone()));
        rest.answer_files.sort();
        if !files.is_empty() {
            rest.format = FORMAT;
        }
        (rest, files)
    }

    /// As it is filed, beside its side files.
    pub fn to_text(&self) -> String {
        self.split().0.to_text_with_every_answer()
    }

    /// JSON with a line for each field, row and answer, so that two certificates can be compared line by line.
    pub fn to_text_with_every_answer(&self) -> String {
        let field = |(name, value): (String, serde_json::Value)| match value.as_array() {
            Some(items) if items.iter().any(|item| !item.is_string()) => {
                format!(
                    "  \"{name}\": [\n    {}\n  ]",
                    items.iter().map(json).collect::<Vec<_>>().join(",\n    ")
                )
            }
            _ => format!("  \"{name}\": {value}"),
        };
        let fields: serde_json::Map<_, _> = serde_json::from_str(&json(self)).expect("it was just written");
        format!(
            "{{\n{}\n}}\n",
            fields.into_iter().map(field).collect::<Vec<_>>().join(",\n")
        )
    }

    /// The same without comments, or paths from the author's machine. `program` is that of its source.
    pub fn made_public(mut self, program: &Program) -> Self {
        let public = |name: String| program.public_names.get(&name).cloned().unwrap_or(name);
        self.source = program.quoted.source();
        self.data = self
            .data
            .into_iter()
            .map(|(name, terms)| (public(name), terms))
            .collect();
        self.files = self
            .files
            .into_iter()
            .map(|(name, digest)| (public(name), digest))
            .collect();
        for exhibit in &mut self.answers {
            let Exhibit::Loop { question, .. } = exhibit else {
                continue;
            };
            for (written, public) in &program.public_names {
                for reader in ["bfile", "graph6_file"] {
                    let call = |name: &str| format!("{reader}({}", Value::from(name));
                    question.of = question.of.replace(&call(written), &call(public));
                }
            }
        }
        self.answers.sort_by_cached_key(json);
        self
    }

    /// Whether its verdict, and any counterexample, is what the statement expects.
    pub fn is_expected(&self, statement: &Statement) -> bool {
        let expects_refutation = statement.form == Form::Claim(Expectation::Refuted);
        let Some(bindings) = self.counterexample() else {
            return !expects_refutation && self.verdict != Decision::Vacuous;
        };
        let is_found = |(variable, value): &(Variable, Expr)| {
            bindings
                .iter()
                .any(|bound| bound.name == *variable.name && bound.value == value.to_string())
        };
        expects_refutation && statement.expected_at.iter().all(is_found)
    }

    /// What the engines went through, added up by kind.
    pub fn coverage(&self) -> Vec<Coverage> {
        let mut totals = BTreeMap::new();
        for Coverage { count, noun } in self.answers.iter().filter_map(Exhibit::coverage) {
            *totals.entry(noun).or_insert(dashu_int::IBig::ZERO) += count.as_integer().unwrap_or_default();
        }
        totals
            .into_iter()
            .map(|(noun, count)| Coverage {
                count: count.into(),
                noun,
            })
            .collect()
    }
}
