//! Recounts pattern avoiders, one prefix at a time.

use dashu_int::IBig;

use super::PermsQuestion;
use super::completions::Completions;
use super::evidence::{Evidence, Recount};
use crate::evidence::{Audit, Fault, Finding, Piece, require};
use crate::library::numbers::counting::arrangements;
use crate::value::Value;

pub fn examine(question: &PermsQuestion, finding: &Finding<Evidence>, audit: &Audit) -> Result<(), Fault> {
    let PermsQuestion::Avoiders { length, patterns } = question;
    let [Piece::Recount(Recount::AvoidersByPrefix { prefix, counts })] = &finding.evidence[..] else {
        return Err(Fault::Rejected("a count of avoiders needs exactly one recount".into()));
    };
    require!(prefix <= length, "the prefixes are longer than the permutations");
    require!(
        counts.len() as u64 == arrangements(*length, *prefix),
        "there must be one count for each prefix"
    );
    let terms = counts
        .iter()
        .map(|count| count.as_integer().filter(|count| *count >= IBig::ZERO));
    let total = terms.sum::<Option<IBig>>().map(Value::from);
    require!(
        total.as_ref() == Some(&finding.answer),
        "the counts must be whole numbers that add up to the answer"
    );
    let mut completions = Completions::new(*length, patterns);
    audit.sample(
        &format!("the avoiders of length {length}"),
        counts.len(),
        |rank, budget| {
            let digit = |i| rank / arrangements(length - i - 1, prefix - i - 1) as usize % (length - i);
            let found = completions.beneath(&Vec::from_iter((0..*prefix).map(digit)), &budget.meter())?;
            require!(
                counts[rank] == found.clone().into(),
                "the prefix of rank {rank} has {found} avoiders, not {}",
                counts[rank]
            );
            Ok(())
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;

    fn outcome(answer: i64, prefix: usize, counts: &[i64], copies: usize) -> Result<(), Fault> {
        let counts = counts.iter().map(|&count| count.into()).collect();
        let evidence = vec![Piece::Recount(Recount::AvoidersByPrefix { prefix, counts }); copies];
        let question = PermsQuestion::Avoiders {
            length: 3,
            patterns: vec![vec![1, 3, 2].into()],
        };
        let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
        examine(
            &question,
            &Finding {
                answer: answer.into(),
                evidence,
            },
            &audit,
        )
    }

    #[test]
    fn prefixes_are_ranked_as_in_a_dictionary() {
        let avoid = "100000 101100 101111 101111"
            .chars()
            .filter_map(|digit| digit.to_digit(2));
        let counts = avoid.map(Value::from).collect();
        let finding = Finding {
            answer: 14.into(),
            evidence: vec![Piece::Recount(Recount::AvoidersByPrefix { prefix: 3, counts })],
        };
        let question = PermsQuestion::Avoiders {
            length: 4,
            patterns: vec![vec![1, 3, 2].into()],
        };
        let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
        assert_eq!(examine(&question, &finding, &audit), Ok(()));
    }

    #[test]
    fn each_rule_is_enforced() {
        assert_eq!(outcome(5, 1, &[1, 2, 2], 1), Ok(()));
        for (forged, reason) in [
            (outcome(5, 1, &[1, 2, 2], 0), "exactly one recount"),
            (outcome(5, 4, &[1, 2, 2], 1), "longer than"),
            (outcome(3, 1, &[1, 2], 1), "one count for each"),
            (outcome(6, 1, &[1, 2, 2], 1), "add up"),
            (outcome(5, 1, &[-1, 4, 2], 1), "whole numbers"),
            (outcome(6, 1, &[2, 2, 2], 1), "has 1 avoiders"),
        ] {
            assert!(
                matches!(&forged, Err(Fault::Rejected(rule)) if rule.contains(reason)),
                "{forged:?}"
            );
        }
    }
}
