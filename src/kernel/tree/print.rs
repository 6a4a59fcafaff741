//! The tree read back fully bracketed, so that a reader sees what was understood.
//!
//! Certificates name their loops by this spelling, so it may not change. Saved work is filed under it too, so `resolve` sees to
//! it that a name is never printed for two things in one place.

use std::fmt::{self, Display, Formatter};

use super::{
    Binding, Connective, Declared, DeclaredKind, Expr, Fold, Function, Move, Op, Parameter, Pattern, Reducer, Relation,
    Symbol, System,
};

fn commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Var(variable) => f.write_str(&variable.name),
            Self::Tuple(parts) => write!(f, "({})", commas(parts)),
        }
    }
}

impl Relation {
    pub fn symbol(self) -> &'static str {
        ["=", "!=", "<", "<=", ">", ">=", "in", "not in"][self as usize]
    }
}

impl Reducer {
    pub fn name(self) -> &'static str {
        [
            "forall", "exists", "first", "count", "sum", "product", "min", "max", "tally", "list", "set",
        ][self as usize]
    }
}

impl Fold<'_> {
    /// The binders and the `where` condition.
    pub fn cases_text(&self) -> String {
        let binders = commas(
            self.binders
                .iter()
                .zip(&self.node.args)
                .map(|(binder, source)| match binder.binding {
                    Binding::In => format!("{} in {source}", binder.pattern),
                    Binding::Let => format!("let {} = {source}", binder.pattern),
                    Binding::From => format!("{} >= {source}", binder.pattern),
                }),
        );
        if self.filter.is_true() {
            binders
        } else {
            format!("{binders} where {}", self.filter)
        }
    }
}

impl Display for Fold<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let cases = self.cases_text();
        let body = self.body;
        let name = self.reducer.name();
        match self.reducer {
            Reducer::Forall | Reducer::Exists => write!(f, "({name} {cases}: {body})"),
            Reducer::Count => write!(f, "count({cases})"),
            Reducer::List => write!(f, "[{body} for {cases}]"),
            Reducer::Set => write!(f, "{{{body} for {cases}}}"),
            _ => write!(f, "{name}({body} for {cases})"),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let args = &self.args;
        let mut infix = |symbol: &str| write!(f, "({} {symbol} {})", args[0], args[1]);
        match &self.op {
            Op::Arithmetic(operator) => infix(operator.symbol()),
            Op::Logic(Connective::And) => infix("and"),
            Op::Logic(Connective::Or) => infix("or"),
            Op::Logic(Connective::Implies | Connective::Premise) => infix("implies"),
            Op::Logic(Connective::Iff) => infix("iff"),
            Op::Concat => infix("++"),
            Op::With(field, _) => {
                let place: String = args[2..].iter().map(|index| format!("[{index}]")).collect();
                infix(&format!("with {field}{place}:"))
            }
            Op::Runs(..) => args[1].fmt(f),
            Op::UnresolvedPart(name) => write!(f, ".{name}"),
            Op::Literal(value) => value.fmt(f),
            Op::Var(variable) => f.write_str(&variable.name),
            Op::Tuple | Op::UnresolvedRecord(_) => write!(f, "({})", commas(args)),
            Op::List => write!(f, "[{}]", commas(args)),
            Op::Set => write!(f, "{{{}}}", commas(args)),
            Op::Negate => write!(f, "(-{})", args[0]),
            Op::Not => write!(f, "(not {})", args[0]),
            Op::Compare(relations) => {
                write!(f, "({}", args[0])?;
                relations
                    .iter()
                    .zip(&args[1..])
                    .try_for_each(|(relation, side)| write!(f, " {} {side}", relation.symbol()))?;
                f.write_str(")")
            }
            Op::Congruent => {
                let terms: Vec<String> = args[..args.len() - 1].iter().map(Expr::to_string).collect();
                write!(f, "({} (mod {}))", terms.join(" ≡ "), args[terms.len()])
            }
            Op::Range => write!(f, "({}..{})", args[0], args[1]),
            Op::Index => write!(f, "{}[{}]", args[0], args[1]),
            Op::Slice => write!(f, "{}[{}..{}]", args[0], args[1], args[2]),
            Op::Field(field, _) => write!(f, "{}.{field}", args[0]),
            Op::If => write!(f, "(if {} then {} else {})", args[0], args[1], args[2]),
            Op::Let(pattern) => write!(f, "(let {pattern} = {}: {})", args[0], args[1]),
            Op::Fold(..) => self.as_fold().map_or(Ok(()), |fold| fold.fmt(f)),
            Op::Builtin(builtin) if builtin.name == Symbol::Factorial.name() => write!(f, "({}!)", args[0]),
            Op::UnresolvedSymbol(symbol) => write!(f, "{}({})", symbol.name(), commas(args)),
            Op::UnresolvedCases(name) => write!(f, "{}({})", name.text(), args[0]),
            Op::Defined(name, _) => write!(f, "{name}({})", commas(args)),
            Op::Builtin(builtin) => {
                let (plain, options) = args.split_at(args.len() - builtin.options.len());
                let given = builtin
                    .options
                    .iter()
                    .zip(options)
                    .filter(|(option, value)| option.default != value.to_string());
                let options = given.map(|(option, value)| format!("{}: {value}", option.name));
                write!(
                    f,
                    "{}({})",
                    builtin.name,
                    commas(plain.iter().map(Expr::to_string).chain(options))
                )
            }
            Op::Call(name, _) if args.is_empty() => f.write_str(name),
            Op::Call(name, _) | Op::Start(name, _) | Op::Unresolved(name, _) => write!(f, "{name}({})", commas(args)),
        }
    }
}

/// One clause to a line.
impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for clause in &self.clauses {
            let parameters = clause.parameters.iter().map(|parameter| match parameter {
                Parameter::Name(name) => name.to_string(),
                Parameter::Match(value) => value.to_string(),
            });
            writeln!(f, "def {}({}) = {}", self.name, commas(parameters), clause.body)?;
        }
        Ok(())
    }
}

impl Display for Declared {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { kind, sizes, parts } = self;
        match kind {
            DeclaredKind::Range => write!(f, "{}..{}", sizes[0], sizes[1]),
            DeclaredKind::Bool => f.write_str("bool"),
            DeclaredKind::Int => f.write_str("int"),
            DeclaredKind::OneOf(names) => write!(f, "one_of({})", commas(names.items())),
            DeclaredKind::Perm => write!(f, "perm({})", sizes[0]),
            DeclaredKind::Array => write!(f, "[{}; {}]", parts[0], sizes[0]),
            DeclaredKind::Queue => write!(f, "[{}; {}..{}]", parts[0], sizes[0], sizes[1]),
            DeclaredKind::Tuple(names) if names.is_empty() => write!(f, "({})", commas(parts)),
            DeclaredKind::Tuple(names) => write!(
                f,
                "({})",
                commas(names.iter().zip(parts).map(|(name, part)| format!("{name}: {part}")))
            ),
            DeclaredKind::Set => write!(f, "{{{}}}", parts[0]),
            DeclaredKind::Ids(_) => write!(f, "interchangeable({})", sizes[0]),
            DeclaredKind::Id(id) => f.write_str(&id.name),
            DeclaredKind::ById(id) => write!(f, "[{}; {}]", parts[0], id.name),
        }
    }
}

/// A move is shown as the fields that it writes and the list of its cases.
impl Display for System {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "system {}({})", self.name, commas(&self.parameters))?;
        for field in &self.fields {
            writeln!(f, "  var {}: {} = {}", field.name, field.declared, field.initial)?;
        }
        for Move {
            name,
            fairness,
            cases,
            targets,
        } in &self.moves
        {
            let targets = commas(targets.iter().map(|&target| &self.fields[target].name));
            let fairness = ["", "fair ", "strongly fair "][*fairness as usize];
            writeln!(f, "  {fairness}move {name}: {targets} := {cases}")?;
        }
        for (outcome, condition) in &self.endings {
            writeln!(f, "  ends {} when {condition}", outcome.name())?;
        }
        Ok(())
    }
}
