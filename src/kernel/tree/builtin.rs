//! The descriptor of a built-in that is written in Rust. It has no defaults.

use std::fmt;
use std::ops::Index;

use crate::source::brief;
use crate::value::{Host, Res, Type, Value};

pub struct Builtin {
    pub name: &'static str,
    pub usage: &'static str,
    pub help: &'static str,
    pub options: &'static [Choice],
    /// The type of the result, if it takes arguments of these types.
    pub signature: fn(&[Type]) -> Option<Type>,
    pub takes: Takes,
    pub gives: Gives,
    pub cost: Cost,
    pub totality: Totality,
    /// If it loops for longer than it takes to read its arguments, it ticks the host's meter.
    pub meaning: fn(&mut dyn Host, Call) -> Res,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// Any domain among its arguments is written out first.
    Values,
    /// The same, and `f(E for B)` stands for `f([E for B])`.
    ValuesOrCases,
    /// A domain is passed as it is.
    Domains,
    /// Its first argument is the name of a file, in quotes, which is read before any search.
    FileName(FileKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Terms,
    Graphs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    Value,
    Domain,
    /// A domain whose members can be counted only by going through them, so that its `len` is a loop.
    UncountedDomain,
}

/// Which loops leave evidence depends on this, so it is part of the certificate format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// The evaluator does all the work.
    Plain,
    /// It, or the domain that it gives, may put a question to the oracle.
    Search,
    /// The same, where the oracle walks through a state space or a table of heaps, and leaves no answer of its own.
    Walk,
}

/// Whether a call can be an error. Limits are not counted, nor are states that cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Totality {
    Total,
    Partial,
}

impl Builtin {
    pub fn gives_domain(&self) -> bool {
        self.gives != Gives::Value
    }

    pub fn searches(&self) -> bool {
        self.cost != Cost::Plain
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A named option.
pub struct Choice {
    pub name: &'static str,
    pub help: &'static str,
    pub ty: fn() -> Type,
    /// A plain value, as it is spelled. It need not have the type.
    pub default: &'static str,
    /// The strings that it may be, if it is one.
    pub choices: &'static [&'static str],
}

impl Choice {
    pub const fn new(name: &'static str, ty: fn() -> Type, default: &'static str, help: &'static str) -> Self {
        Self {
            name,
            help,
            ty,
            default,
            choices: &[],
        }
    }

    pub fn default_value(&self) -> Value {
        self.default.parse().expect("a default is a plain value")
    }

    /// The place of a value among the choices.
    pub fn choose(&self, value: &Value) -> Result<usize, String> {
        let chosen = self.choices.iter().position(|&choice| Value::from(choice) == *value);
        chosen.ok_or_else(|| format!("`{}` is one of {:?}, not {}", self.name, self.choices, brief(value)))
    }
}

/// The values that a built-in is called with. They fit its signature.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub arguments: &'a [Value],
    options: &'static [Choice],
    chosen: &'a [Value],
}

impl<'a> Call<'a> {
    /// The values of all the options follow the other arguments, in the descriptor's order.
    pub fn new(builtin: &Builtin, values: &'a [Value]) -> Self {
        let (arguments, chosen) = values.split_at(values.len() - builtin.options.len());
        Self {
            arguments,
            options: builtin.options,
            chosen,
        }
    }

    /// The arguments of a built-in that always takes so many.
    pub fn fixed<const N: usize>(self) -> &'a [Value; N] {
        self.arguments
            .try_into()
            .expect("its signature says how many there are")
    }

    pub fn option(self, wanted: &Choice) -> &'a Value {
        let place = self.options.iter().position(|option| option.name == wanted.name);
        &self.chosen[place.expect("its descriptor lists the option")]
    }
}

impl Index<usize> for Call<'_> {
    type Output = Value;

    fn index(&self, place: usize) -> &Value {
        &self.arguments[place]
    }
}

/// A mark that stands for a built-in, whatever names the user has defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Factorial,
    Floor,
    /// The floor that turns `n > x` into `n >= …`.
    FloorOfABound,
    Ceiling,
    /// `|x|`, which is `abs` of a number.
    Size,
    Union,
    Intersection,
    Difference,
    Subset,
    Divides,
    /// `solve(s in reachable(start) where C)`.
    Solve,
}

impl Symbol {
    pub fn name(self) -> &'static str {
        match self {
            Self::Factorial => "factorial",
            Self::Floor | Self::FloorOfABound => "floor",
            Self::Ceiling => "ceil",
            Self::Size => "len",
            Self::Union => "union",
            Self::Intersection => "intersection",
            Self::Difference => "difference",
            Self::Subset => "is_subset",
            Self::Divides => "divides",
            Self::Solve => "solve",
        }
    }
}
