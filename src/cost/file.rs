//! Reads a cost file, which changes a table line by line.

use super::price::Price;
use super::table::{Extra, Row, ShapePrice, SourcePattern, Table, TypePattern};
use crate::ir::{Float, Int, Op};

/// A hundred instructions of the neutral table, which is enough to rule an operator out.
const MAX_PRICE: u32 = 10_000;
/// With this many trips, three nested loops reach the highest frequency that a block can have.
const MAX_LOOP_FACTOR: u32 = 16;

/// A fault in a cost file.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct CostError {
    pub line: usize,
    pub message: String,
}

impl Table {
    /// It starts from the neutral table.
    pub fn parse(text: &str) -> Result<Table, CostError> {
        let mut table = Table::neutral();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let line = line.split([';', '#']).next().unwrap_or_default();
            table.read(line.trim()).map_err(|message| CostError { line: index + 1, message })?;
        }
        Ok(table)
    }

    fn read(&mut self, line: &str) -> Result<(), String> {
        if let Some(rest) = line.strip_prefix('(') {
            let (term, numbers) = rest.split_once(')').ok_or("this `(` is never closed")?;
            if term.contains('(') {
                return Err("an operand is one word: `_`, `const`, `global`, a number or an operator".into());
            }
            return self.add_shape(&words(term), price(&words(numbers))?);
        }
        match words(line)[..] {
            [] => {}
            ["target", name] => {
                let known = || Table::target_names().collect::<Vec<_>>().join(", ");
                let table = Table::named(name).ok_or_else(|| format!("`{name}` is none of {}", known()))?;
                *self = Table::clone(&table);
            }
            ["loop-factor", factor] => self.weights.trips = number(factor, 1, MAX_LOOP_FACTOR)? as f32,
            ["weights", size, time, count] => {
                let [size, time, count] = [size, time, count].map(|word| number(word, 0, MAX_PRICE));
                let weights = &mut self.weights;
                (weights.size, weights.time, weights.count) = (size? as f32, time? as f32, count? as f32);
            }
            ["immediate-bits", short, long] => {
                self.immediate_bits = [number(short, 1, Int::MAX_WIDTH)?, number(long, 1, Int::MAX_WIDTH)?]
            }
            ["max-scale", scale] => {
                (self.max_scale, self.minds_operands) = (number(scale, 0, MAX_PRICE)?.into(), true)
            }
            [name, ref numbers @ ..] if name.contains(':') => self.add_shape(&[name], price(numbers)?)?,
            [name, ref numbers @ ..] => self.set(name, price(numbers)?)?,
        }
        Ok(())
    }

    fn set(&mut self, name: &str, price: Price) -> Result<(), String> {
        let row = Row { plain: price, shapes: Vec::new() };
        if let Some(extra) = name.strip_prefix('+') {
            let index = Extra::NAMES.iter().position(|&known| known == extra);
            let index = index.ok_or_else(|| format!("`{extra}` is none of {}", Extra::NAMES.join(", ")))?;
            (self.extras[index], self.minds_operands) = (Price { count: 0.0, ..price }, true);
        } else if name == "*" {
            self.rows.fill(row);
            self.extras[Extra::Jump as usize] = price;
        } else {
            self.rows[operator(name)?] = row;
        }
        Ok(())
    }

    fn add_shape(&mut self, term: &[&str], price: Price) -> Result<(), String> {
        let (root, operands) = term.split_first().ok_or("a shape starts with an operator")?;
        let (name, ty) = typed(root)?;
        let operand = |word: &&str| {
            let (source, ty) = typed(word)?;
            let source = match source {
                "_" => SourcePattern::Any,
                "const" => SourcePattern::Constant,
                "global" => SourcePattern::Global,
                _ if let Ok(number) = source.parse() => SourcePattern::Number(number),
                _ => SourcePattern::Operator(operator(source)?),
            };
            Ok((source, ty))
        };
        let operands: Vec<_> = operands.iter().map(operand).collect::<Result<_, String>>()?;
        let row = operator(name)?;
        let arity = Op::arity_of_row(row);
        if !operands.is_empty() && operands.len() != arity {
            return Err(format!("a shape of `{name}` has {arity} operands, not {}", operands.len()));
        }
        self.rows[row].shapes.push(ShapePrice { ty, operands, price });
        self.minds_operands = true;
        Ok(())
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

fn price(numbers: &[&str]) -> Result<Price, String> {
    let (size, time) = match *numbers {
        [size] => (size, "0"),
        [size, time] => (size, time),
        _ => return Err("expected `OPERATOR SIZE [TIME]`, or a setting such as `loop-factor N`".into()),
    };
    Ok(Price {
        size: number(size, 0, MAX_PRICE)? as f32,
        time: number(time, 0, MAX_PRICE)? as f32,
        count: 1.0,
    })
}

fn number(word: &str, least: u32, most: u32) -> Result<u32, String> {
    let parsed = word.parse().ok().filter(|number| (least..=most).contains(number));
    parsed.ok_or_else(|| format!("`{word}` is not a whole number from {least} to {most}"))
}

fn operator(name: &str) -> Result<usize, String> {
    Op::names().position(|known| known == name).ok_or_else(|| format!("there is no operator `{name}`"))
}

/// A word, and the type after its colon.
fn typed(word: &str) -> Result<(&str, TypePattern), String> {
    let Some((name, ty)) = word.split_once(':') else { return Ok((word, TypePattern::Any)) };
    let pattern = match ty {
        "ptr" => TypePattern::Pointer,
        "vector" => TypePattern::Vector,
        "half" => TypePattern::Float(Float::Half),
        "float" => TypePattern::Float(Float::Single),
        "double" => TypePattern::Float(Float::Double),
        "fp128" => TypePattern::Float(Float::Quad),
        _ if let Some(Ok(width)) = ty.strip_prefix('i').map(str::parse) => TypePattern::Int(width),
        _ => return Err(format!("`{ty}` is not a type; write one such as i8, double, ptr or vector")),
    };
    Ok((name, pattern))
}
