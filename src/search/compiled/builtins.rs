//! Code for the built-ins that have any.

use cranelift_codegen::ir::InstBuilder;

use super::emit::{Emitter, MAX_LENGTH, Val, Word};
use super::folds::Arena;
use super::natives::{self, Takes};
use super::services::Service;
use crate::lang::builtins::Builtin::{self, *};
use crate::lang::builtins::MAX_SIZE;
use crate::lang::tree::Relation::{Equal, Greater, Less};
use crate::lang::tree::{Expr, Reducer};
use crate::lang::types::Type;
use crate::rules::shapes::Shape;
use crate::value::number::Operator::Subtract;

const ZERO: Word = Word::constant(0);

impl Emitter<'_, '_> {
    fn size(&mut self, value: &Val) -> Word {
        let word = self.word(value);
        self.require_within(word, 0, MAX_SIZE as i64)
    }

    /// A collection's ground set: its block and its size.
    fn ground(&mut self, collection: &Val, ty: &Type) -> (Option<Word>, Word) {
        let seq = self.seq(collection);
        let is_ascending = matches!(ty, Type::Set(_)) || matches!(self.unfold(collection), Val::Range(..));
        let block = if is_ascending {
            self.word(&Val::Seq(seq))
        } else {
            self.serve(Service::Native(Set, ty.clone()), &[seq.address, seq.length])
        };
        (Some(block), if is_ascending { seq.length } else { self.length(&block.into()) })
    }

    pub fn builtin(&mut self, builtin: Builtin, expr: &Expr, values: &[Val]) -> Option<Val> {
        // The members of a string are letters here, and strings to the language.
        if expr
            .args
            .iter()
            .any(|arg| !arg.ty.is_data() || (arg.ty == Type::Str && !matches!(builtin, Len | Reverse | Distinct)))
            && builtin != Len
        {
            return None;
        }
        let ty = &expr.args.first()?.ty;
        Some(match (builtin, values) {
            (Abs, [x]) => {
                let (numerator, denominator) = self.ratio(x);
                let numerator = self.absolute(numerator);
                if denominator.known() == Some(1) { numerator.into() } else { Val::Ratio(numerator, denominator) }
            }
            (Floor | Ceil | IsInteger, [x]) => {
                let (numerator, denominator) = self.ratio(x);
                let numerator = if builtin == Ceil { self.ring(Subtract, ZERO, numerator) } else { numerator };
                match (builtin, self.divide(numerator, denominator)) {
                    (Floor, (quotient, _)) => quotient.into(),
                    (Ceil, (quotient, _)) => self.ring(Subtract, ZERO, quotient).into(),
                    (_, (_, rest)) => self.truth(rest, Equal, ZERO).into(),
                }
            }
            (Xor, [_, _, ..]) => {
                let words: Vec<Word> = values.iter().map(|value| self.word(value)).collect();
                words.into_iter().reduce(|a, b| self.raw(a, b, |builder, a, b| builder.ins().bxor(a, b)))?.into()
            }
            (Min | Max, [_, _, ..]) if expr.ty == Type::Number => {
                let words: Vec<Word> = values.iter().map(|value| self.word(value)).collect();
                words.into_iter().reduce(|a, b| self.extreme(if builtin == Min { Less } else { Greater }, a, b))?.into()
            }
            (Sum | Product | Min | Max, [collection]) => {
                let reducer =
                    [(Sum, Reducer::Sum), (Product, Reducer::Product), (Min, Reducer::Min), (Max, Reducer::Max)]
                        .into_iter()
                        .find(|pair| pair.0 == builtin)?
                        .1;
                let mut gathering = self.gathering(reducer, &expr.ty);
                self.each(collection, ty, Arena::for_keeping(&expr.ty), &mut |emitter, member| {
                    emitter.gather(&mut gathering, &member)
                });
                self.gathered(&gathering)
            }
            (Len, [collection]) => self.length(collection).into(),
            (List, [collection]) => Val::Seq(self.seq(collection)),
            (Reverse, [sequence]) if let Some(members) = self.fixed(sequence) => {
                Val::Fixed(members.iter().rev().cloned().collect())
            }
            (Perms, [n]) => Val::Shaped(|n, _| Shape::Perms(n), self.size(n), ZERO, None),
            (Partitions, [n]) => Val::Shaped(|n, _| Shape::Partitions(n), self.size(n), ZERO, None),
            (Compositions, [n]) => Val::Shaped(|n, _| Shape::Compositions(n), self.size(n), ZERO, None),
            (Subsets | Words, [collection, rest @ ..]) => {
                let (ground, size) = self.ground(collection, ty);
                match (builtin, rest) {
                    (Words, [n]) => Val::Shaped(Shape::Words, size, self.size(n), ground),
                    (_, [k]) => Val::Shaped(Shape::Combinations, size, self.size(k), ground),
                    _ => Val::Shaped(|n, _| Shape::Subsets(n), size, ZERO, ground),
                }
            }
            _ => {
                let words: Vec<Word> = match natives::signature(builtin)? {
                    Takes::Numbers(count) if values.len() == count => {
                        values.iter().map(|value| self.word(value)).collect()
                    }
                    Takes::Sequences(count) if values.len() == count => {
                        values.iter().map(|value| self.seq(value)).flat_map(|seq| [seq.address, seq.length]).collect()
                    }
                    _ => return None,
                };
                let members = expr
                    .args
                    .iter()
                    .filter_map(|arg| arg.ty.member().filter(|_| arg.ty != Type::Str))
                    .try_fold(Type::Never, |so_far, next| so_far.join(&next))?;
                let allocations = self.allocations;
                let word = self.serve(Service::Native(builtin, members.list()), &words);
                if matches!(
                    builtin,
                    Isqrt
                        | IsPrime
                        | Factorial
                        | Gcd
                        | Lcm
                        | Binomial
                        | Lis
                        | Lds
                        | Inversions
                        | Descents
                        | Contains
                        | Avoids
                ) {
                    self.allocations = allocations;
                }
                Self::typed(
                    if matches!(builtin, Lis | Lds | Descents | Isqrt) { word.within(0, MAX_LENGTH) } else { word },
                    &expr.ty,
                )
            }
        })
    }
}
