//! What to write in place of LaTeX that was pasted from a paper. It is advice in errors, and no verdict rests on it.

/// Commands that mean the same, and our spelling of them.
const SPELLINGS: &[(&str, &str)] = &[
    ("binom dbinom tbinom choose", "`binomial(n, k)`"),
    ("frac dfrac tfrac over", "`(a)/(b)`"),
    ("le leq leqslant", "`<=`"),
    ("ge geq geqslant", "`>=`"),
    ("ne neq", "`!=`"),
    ("lt", "`<`"),
    ("gt", "`>`"),
    ("cdot times ast", "`*`"),
    ("div", "`/`"),
    ("bmod mod", "`mod`"),
    ("pmod equiv", "`a = b (mod m)`"),
    ("mid", "`d ∣ n` or `n mod d = 0`"),
    ("nmid", "`n mod d != 0`"),
    ("sqrt", "`x^2 <= n` for x ≤ √n, or `isqrt(n)`, which rounds down"),
    ("lfloor rfloor", "`floor(x)`"),
    ("lceil rceil", "`ceil(x)`"),
    ("lvert rvert vert", "`|x|`"),
    ("sum", "`sum(E for k in a..b)`"),
    ("prod", "`product(E for k in a..b)`"),
    ("min", "`min(a, b)`"),
    ("max", "`max(a, b)`"),
    ("gcd", "`gcd(a, b)`"),
    ("lcm", "`lcm(a, b)`"),
    ("oplus", "`xor(a, b)`"),
    ("forall", "`forall`"),
    ("exists", "`exists`"),
    ("in", "`in`"),
    ("notin", "`not in`"),
    ("land wedge", "`and`"),
    ("lor vee", "`or`"),
    ("lnot neg not", "`not`"),
    ("implies Rightarrow Longrightarrow rightarrow to", "`implies`"),
    ("iff Leftrightarrow Longleftrightarrow", "`iff`"),
    ("cup bigcup", "`union(A, B)`"),
    ("cap bigcap", "`intersection(A, B)`"),
    ("setminus", "`difference(A, B)`"),
    ("subset subseteq", "`is_subset(A, B)`"),
    ("emptyset varnothing", "`{}`"),
    ("infty", "`infinity`"),
    ("dots ldots cdots", "`a..b`"),
    ("left right big Big bigl bigr", "the bracket alone"),
    ("{ }", "the brace alone"),
];

/// For text that starts with a backslash: the length of the command, and why it is refused.
pub fn refuse(text: &str) -> (usize, String) {
    let after = &text[1..];
    let letters = after.bytes().take_while(u8::is_ascii_alphabetic).count();
    let command = &after[..letters.max(usize::from(after.starts_with(['{', '}'])))];
    let spelling = SPELLINGS
        .iter()
        .find(|(commands, _)| commands.split(' ').any(|known| known == command));
    let cause = match spelling {
        Some((_, ours)) => format!("`\\{command}` is LaTeX: write {ours}"),
        None => {
            format!("`\\{command:.40}` is LaTeX, which has no meaning here: `everycase builtins` lists what there is")
        }
    };
    (1 + command.len(), cause)
}
