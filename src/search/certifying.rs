//! Making a certificate of what an attempt at a claim has seen.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use kernel::budget::Budget;
use kernel::certificate::{Certificate, Decision, FORMAT, Search};
use kernel::check::horizon::Horizon;
use kernel::eval::attempt::SoFar;
use kernel::eval::{Evaluator, Nesting};
use kernel::evidence::Piece;
use kernel::evidence::cases::{ClaimRecount, ClaimWitness};
use kernel::tree::{Form, Program};
use kernel::value::{Notes, Res, Value};

use crate::explain;
use crate::spelling::spelled;

/// The certificate's facts, before its verdict is known.
pub fn draft(search: Search, program: &Program, seen: &SoFar, rows: &[Value]) -> Certificate {
    let Notes {
        exhibits,
        probable_primes,
        terms,
        ..
    } = &seen.notes;
    let mut data = BTreeMap::<String, Vec<_>>::new();
    for (name, index) in terms {
        let term = index
            .as_integer()
            .and_then(|index| program.sequences.get(name)?.get(&index));
        data.entry(name.clone())
            .or_default()
            .extend(term.map(|term| (index.clone(), term.clone().into())));
    }
    let is_table = matches!(program.statement.form, Form::Table { .. });
    let certificate = Certificate {
        format: FORMAT,
        tool: concat!("everycase ", env!("CARGO_PKG_VERSION")).into(),
        id: program.statement.id.clone(),
        source: program.written.source(),
        data,
        files: program
            .graph_files
            .iter()
            .map(|(name, lines)| (name.clone(), lines.digest.clone()))
            .collect(),
        attached: program.graph_files.values().cloned().collect(),
        answer_files: Vec::new(),
        verdict: Decision::Holds,
        upto: None,
        cases: seen.count(),
        proofs: Default::default(),
        rows: is_table.then(|| {
            rows.iter()
                .map(|row| row.items().iter().map(Value::to_string).collect())
                .collect()
        }),
        assumes: probable_primes.iter().cloned().collect(),
        search,
        evidence: vec![Piece::Recount(ClaimRecount::Cases {})],
        answers: exhibits
            .values()
            .map(|json| serde_json::from_str(json).expect("an exhibit reads back as it was written"))
            .collect(),
    };
    certificate.made_public(program)
}

/// An explanation evaluates parts again, mostly from answers already known. It may not take much longer than they did.
pub fn time_to_explain(budget: &Budget, started: Instant) -> Budget {
    budget.within(Duration::from_secs(2) + 2 * started.elapsed())
}

pub fn conclude(certificate: &mut Certificate, program: &Program, seen: &SoFar, proof: Option<Horizon>) {
    certificate.verdict = match proof {
        _ if seen.is_vacuous(&program.statement.body) => Decision::Vacuous,
        _ if !certificate.assumes.is_empty() => Decision::Holds,
        Some(proof) => {
            certificate.evidence.insert(0, Piece::Proof(proof.into()));
            Decision::Proved
        }
        None if program.statement.is_open() => Decision::Holds,
        None => Decision::Proved,
    };
    certificate.format = certificate.least_format();
}

/// Writes down the counterexample that the evaluator's frame holds, and returns its explanation.
pub fn refute(
    evaluator: &mut Evaluator,
    certificate: &mut Certificate,
    budget: &Budget,
    started: Instant,
) -> Res<Vec<String>> {
    let statement = &evaluator.context.program.statement;
    let fold = statement.outermost();
    evaluator.nesting = Nesting::TOP;
    evaluator.notes = Notes::default();
    let case = fold.map_or(Ok(Vec::new()), |fold| explain::case(evaluator, fold))?;
    // One that no certificate could hold ends the claim here, and not in the middle of filing it.
    for assignment in &case {
        spelled(&assignment.value, budget)?;
    }
    if let (Some(fold), false) = (fold, certificate.assumes.is_empty()) {
        // The verdict rests on the counterexample alone, and not on what earlier cases assumed.
        evaluator.enter_statement()?;
        fold.node
            .args
            .iter()
            .try_for_each(|part| evaluator.lazy(part).map(drop))?;
        certificate.assumes = evaluator.notes.probable_primes.iter().cloned().collect();
    }
    certificate.verdict = Decision::Refuted;
    certificate.evidence = vec![Piece::Witness(ClaimWitness::Counterexample {
        bindings: case.iter().map(explain::Assignment::bound).collect(),
    })];
    certificate.format = certificate.least_format();
    evaluator.meter = time_to_explain(budget, started).meter();
    Ok([
        explain::spell_details(&case),
        explain::why(evaluator, fold.map_or(&statement.body, |fold| fold.body), false),
    ]
    .concat())
}
