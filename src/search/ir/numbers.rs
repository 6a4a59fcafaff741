//! Arithmetic on terms. A denominator is known, so a fraction is only a node and a number.

use kernel::value::Type;
use kernel::value::number::Operator;

use super::gate::{Gate, Node, Range};
use super::terms::{Term, Terms};

/// Below this, a quotient by a constant is a product and a shift by twice as many bits.
const SMALL_BITS: i64 = 20;

impl Terms<'_> {
    pub fn fraction_of(&mut self, node: Node, denominator: i64) -> Term {
        if denominator == 1 {
            self.typed(node, &Type::Number)
        } else {
            Term::Ratio(node, denominator)
        }
    }

    pub fn arithmetic(&mut self, operator: Operator, a: &Term, b: &Term) -> Option<Term> {
        let (p, q) = self.fraction(a)?;
        let (r, s) = self.fraction(b)?;
        let (numerator, denominator) = match (operator, self.circuit.known(r)) {
            (Operator::Add | Operator::Subtract, _) => {
                let (a, b, denominator) = self.over_one_denominator(a, b)?;
                let sign = if operator == Operator::Add { 1 } else { -1 };
                (self.circuit.linear([(a, 1), (b, sign)], 0), denominator)
            }
            (Operator::Multiply, _) => (self.circuit.product(p, r), q.checked_mul(s)?),
            (Operator::Divide, Some(r @ 1..)) => (self.circuit.linear([(p, s)], 0), q.checked_mul(r)?),
            (Operator::Power, Some(exponent @ 1..=8)) if s == 1 => {
                let power = (1..exponent).fold(p, |power, _| self.circuit.product(power, p));
                (power, q.checked_pow(exponent as u32)?)
            }
            (Operator::Div, _) if q == 1 && s == 1 => (self.quotient(p, r)?, 1),
            (Operator::Mod, _) if q == 1 && s == 1 => (self.residue(p, r)?, 1),
            (Operator::Divide | Operator::Power | Operator::Div | Operator::Mod, _) => return None,
        };
        Some(self.fraction_of(numerator, denominator))
    }

    /// Rounded down. The divisor must be positive.
    pub fn quotient(&mut self, dividend: Node, divisor: Node) -> Option<Node> {
        let circuit = &mut self.circuit;
        let Range { low, high } = circuit.range(dividend);
        let by = Some(circuit.range(divisor)).filter(|by| by.low > 0)?;
        // So many times the divisor make the dividend positive.
        let lift = -low.min(0).div_euclid(by.low);
        let lifted = circuit.linear([(dividend, 1), (divisor, lift)], 0);
        let most = circuit.range(lifted).high;
        let quotient = match circuit.known(divisor) {
            Some(divisor) if divisor.count_ones() == 1 => {
                let down = circuit.constant(-i64::from(divisor.ilog2()));
                circuit.shift(lifted, down)
            }
            Some(divisor) if most.max(divisor) < 1 << SMALL_BITS => {
                let scaled = circuit.linear([(lifted, (1 << (2 * SMALL_BITS)) / divisor + 1)], 0);
                let down = circuit.constant(-2 * SMALL_BITS);
                circuit.shift(scaled, down)
            }
            _ => circuit.node(Gate::Quotient(lifted, divisor), Range::new(0, most.max(0) / by.low)),
        };
        circuit.narrow(quotient, Range::new(0, high.max(0) / by.low + lift));
        Some(circuit.plus(quotient, -lift))
    }

    pub fn residue(&mut self, dividend: Node, divisor: Node) -> Option<Node> {
        if let Some(modulus) = self
            .circuit
            .known(divisor)
            .filter(|&modulus| modulus > 0 && modulus.count_ones() == 1)
        {
            let mask = self.circuit.constant(modulus - 1);
            return Some(self.circuit.and(vec![dividend, mask]));
        }
        let quotient = self.quotient(dividend, divisor)?;
        let circuit = &mut self.circuit;
        let whole = circuit.product(quotient, divisor);
        let rest = circuit.difference(dividend, whole);
        // Masked, it is a node of its own, whose range no later sum loses.
        let range = Range::new(0, circuit.range(divisor).high - 1);
        let mask = circuit.constant(Range::of_bits([range]).high);
        let rest = circuit.and(vec![rest, mask]);
        Some(circuit.narrow(rest, range))
    }

    pub fn congruent(&mut self, arguments: &[Term]) -> Option<Node> {
        let numbers = arguments
            .iter()
            .map(|argument| self.scalar(argument))
            .collect::<Option<Vec<_>>>()?;
        let (&modulus, sides) = numbers.split_last()?;
        let zero = self.circuit.constant(0);
        let mut links = Vec::new();
        for pair in sides.windows(2) {
            let difference = self.circuit.difference(pair[0], pair[1]);
            let rest = self.residue(difference, modulus)?;
            links.push(self.circuit.equal(rest, zero));
        }
        Some(self.circuit.all(links))
    }
}
