//! The systems of `examples/speed.claims`, for Stateright.
//!
//! Usage: stateright-peer THREADS (hanoi | pancake | twophase) N

use stateright::{Checker, Model, Property};

/// Four pegs, at most 16 discs. A peg is a bit set of discs.
struct Hanoi(usize);

impl Model for Hanoi {
    type State = [u16; 4];
    type Action = (u8, u8);

    fn init_states(&self) -> Vec<Self::State> {
        vec![[((1u32 << self.0) - 1) as u16, 0, 0, 0]]
    }
    fn actions(&self, s: &Self::State, out: &mut Vec<(u8, u8)>) {
        for a in 0..4 {
            for b in 0..4 {
                if s[a].trailing_zeros() < s[b].trailing_zeros() {
                    out.push((a as u8, b as u8));
                }
            }
        }
    }
    fn next_state(&self, s: &Self::State, (a, b): (u8, u8)) -> Option<Self::State> {
        let mut s = *s;
        let disc = s[a as usize] & s[a as usize].wrapping_neg();
        s[a as usize] ^= disc;
        s[b as usize] |= disc;
        Some(s)
    }
    fn properties(&self) -> Vec<Property<Self>> {
        // The checker stops at once unless some property is still open.
        vec![Property::<Self>::always("true", |_, _| true)]
    }
}

/// At most 16 pancakes.
struct Pancake(usize);

impl Model for Pancake {
    type State = [u8; 16];
    type Action = usize;

    fn init_states(&self) -> Vec<Self::State> {
        vec![std::array::from_fn(|i| i as u8)]
    }
    fn actions(&self, _: &Self::State, out: &mut Vec<usize>) {
        out.extend(2..=self.0);
    }
    fn next_state(&self, s: &Self::State, k: usize) -> Option<Self::State> {
        let mut s = *s;
        s[..k].reverse();
        Some(s)
    }
    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::<Self>::always("true", |_, _| true)]
    }
}

/// Gray and Lamport's TwoPhase with at most 16 resource managers.
struct TwoPhase(usize);

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
enum Tm {
    #[default]
    Init,
    Committed,
    Aborted,
}

/// Sets of managers are bit sets; a manager in none of the first three is working.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
struct Commit {
    prepared: u16,
    committed: u16,
    aborted: u16,
    tm_prepared: u16,
    msg_prepared: u16,
    tm: Tm,
    msg_commit: bool,
    msg_abort: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    TmCommit,
    TmAbort,
    TmReceivePrepared(u16),
    Prepare(u16),
    ChooseToAbort(u16),
    ReceiveCommit(u16),
    ReceiveAbort(u16),
}

impl Model for TwoPhase {
    type State = Commit;
    type Action = Step;

    fn init_states(&self) -> Vec<Commit> {
        vec![Commit::default()]
    }
    fn actions(&self, s: &Commit, out: &mut Vec<Step>) {
        if s.tm == Tm::Init {
            if s.tm_prepared.count_ones() as usize == self.0 {
                out.push(Step::TmCommit);
            }
            out.push(Step::TmAbort);
        }
        for r in (0..self.0).map(|r| 1u16 << r) {
            if s.tm == Tm::Init && s.msg_prepared & r != 0 {
                out.push(Step::TmReceivePrepared(r));
            }
            if (s.prepared | s.committed | s.aborted) & r == 0 {
                out.extend([Step::Prepare(r), Step::ChooseToAbort(r)]);
            }
            if s.msg_commit {
                out.push(Step::ReceiveCommit(r));
            }
            if s.msg_abort {
                out.push(Step::ReceiveAbort(r));
            }
        }
    }
    fn next_state(&self, s: &Commit, step: Step) -> Option<Commit> {
        let mut s = *s;
        match step {
            Step::TmCommit => (s.tm, s.msg_commit) = (Tm::Committed, true),
            Step::TmAbort => (s.tm, s.msg_abort) = (Tm::Aborted, true),
            Step::TmReceivePrepared(r) => s.tm_prepared |= r,
            Step::Prepare(r) => {
                s.prepared |= r;
                s.msg_prepared |= r;
            }
            Step::ChooseToAbort(r) => s.aborted |= r,
            Step::ReceiveCommit(r) => {
                s.committed |= r;
                s.prepared &= !r;
                s.aborted &= !r;
            }
            Step::ReceiveAbort(r) => {
                s.aborted |= r;
                s.prepared &= !r;
                s.committed &= !r;
            }
        }
        Some(s)
    }
    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::<Self>::always("consistent", |_, s| {
            s.committed == 0 || s.aborted == 0
        })]
    }
}

macro_rules! check {
    ($model:expr, $threads:expr) => {{
        let done = $model.checker().threads($threads).spawn_bfs().join();
        done.assert_properties();
        println!(
            "states {} generated {} depth {}",
            done.unique_state_count(),
            done.state_count(),
            done.max_depth()
        );
    }};
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let num = |i: usize| -> usize { args[i].parse().expect("a number") };
    match args.get(2).map(String::as_str) {
        Some("hanoi") => check!(Hanoi(num(3)), num(1)),
        Some("pancake") => check!(Pancake(num(3)), num(1)),
        Some("twophase") => check!(TwoPhase(num(3)), num(1)),
        _ => panic!("usage: THREADS (hanoi | pancake | twophase) N"),
    }
}
