//! The keys of saved work. A change to any of these spellings needs a migration.

use dashu_int::IBig;
use kernel::certificate::Search;

use super::program;
use crate::job::{Driver, Settings};
use crate::keys::{Keys, Work};

fn key(source: &str, work: &Work) -> String {
    Keys::new(&program(source), &Driver::new(Settings::default())).of(work)
}

fn whole(source: &str) -> String {
    key(
        source,
        &Work::WholeClaim {
            upto: None,
            search: Search::Engines,
        },
    )
}

#[test]
fn a_key_is_as_the_manual_writes_it_down() {
    let source = "def f(0) = 1  def f(n) = 2n + bfile(\"b.txt\", 1)
        system s(n) { var x: 0..n = 0  move up(k in 1..2) when x + k <= n do x := x + k }
        claim c: forall n >= 1: f(n) > s(n).x";
    let meaning = [
        "bfile(\"b.txt\", 1) = 1\nbfile(\"b.txt\", 2) = 4\nbfile(\"b.txt\", 3) = 9\n",
        "def f(0) = 1\ndef f(n) = ((2 * n) + bfile(\"b.txt\", 1))\n\n",
        "system s(n)\n  var x: 0..n = 0\n  move up: x := [((k), ((x + k))) for k in (1..2) where ((x + k) <= n)]\n\n",
    ];
    let question = r#"{"claim":{"id":"c","body":"(forall n >= 1: (f(n) > s(n).x))"},"upto":"7","search":"plain"}"#;
    let hash = blake3::hash(meaning.concat().as_bytes());
    assert_eq!(
        key(
            source,
            &Work::WholeClaim {
                upto: Some(&IBig::from(7)),
                search: Search::Plain
            }
        ),
        format!(r#"{{"method":"whole-claim","question":{question},"meaning":"{hash}"}}"#)
    );
}

#[test]
fn comments_spacing_and_order_do_not_change_a_key_but_meaning_does() {
    let first = whole("def g(n) = n  def f(n) = 2n + g(1)  claim c: f(1) > 0");
    assert_eq!(
        first,
        whole("def f(n) = # twice\n (2 * n) + g(1)  def g(n)=n  claim c \"A title\": f(1)>0")
    );
    assert_ne!(first, whole("def g(n) = n  def f(n) = 2n - g(1)  claim c: f(1) > 0"));
    let system = |field: &str| {
        whole(&format!(
            "system s(n) {{ var a: int = 0  var b: int = 0  move m do {field} := 1 }} claim c: s(1).a = 0"
        ))
    };
    assert_ne!(system("a"), system("b"));
}
