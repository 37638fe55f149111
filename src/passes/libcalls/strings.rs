//! The functions of `string.h` that only read, where their result is a constant.

use std::cmp::Ordering;

use crate::analysis::address::{Address, Base};
use crate::analysis::contents;
use crate::edit::{Builder, Place};
use crate::ir::{Constant, Context, Function, Int, Library, Value};

/// The most bytes that one fold reads. Each is looked up in its initializer anew, and on every run of the
/// pass.
const MAX_LENGTH: u64 = 4096;

enum Outcome {
    Number(i128),
    /// A place in the first argument, or null.
    Found(Option<u64>),
}

/// What a pointer argument points to.
struct Data<'a> {
    cx: &'a Context,
    address: Address,
}

impl Data<'_> {
    fn byte(&self, index: u64) -> Option<u8> {
        let Base::Global(global) = self.address.base else { return None };
        let start = u64::try_from(self.address.offset).ok()?;
        if !self.address.terms.is_empty() || index >= MAX_LENGTH {
            return None;
        }
        contents::byte_at(self.cx, contents::constant_contents(self.cx, global)?, start + index)
    }

    /// The first of `count` bytes that passes `test`, if those up to it are known.
    fn find(&self, count: u64, test: impl Fn(u8) -> bool) -> Option<Option<u64>> {
        for index in 0..count {
            if test(self.byte(index)?) {
                return Some(Some(index));
            }
        }
        Some(None)
    }

    fn bytes(&self, count: u64) -> Option<Vec<u8>> {
        (0..count).map(|index| self.byte(index)).collect()
    }

    /// Without its final zero.
    fn string(&self) -> Option<Vec<u8>> {
        self.bytes(self.find(u64::MAX, |byte| byte == 0)??)
    }

    fn compare(&self, other: &Data, count: Option<u64>, ends_at_zero: bool) -> Option<Outcome> {
        let mut order = Ordering::Equal;
        for index in 0..if self.address == other.address { 0 } else { count? } {
            let byte = self.byte(index)?;
            order = byte.cmp(&other.byte(index)?);
            if order.is_ne() || ends_at_zero && byte == 0 {
                break;
            }
        }
        Some(Outcome::Number(order as i128))
    }
}

/// The value of a call of `function`, if its arguments decide it.
pub fn fold(func: &mut Function, cx: &Context, call: Value, function: Library) -> Option<Value> {
    let ty = func[call].ty;
    let constant = match evaluate(func, cx, call, function)? {
        Outcome::Number(number) => Constant::int(Int::from_signed(ty.int_width()?, number)),
        Outcome::Found(None) => Constant::zero(ty),
        Outcome::Found(Some(index)) => {
            let place =
                Place { pointer: func.arguments(call)[0], offset: index as i64, align: 1, inbounds: true };
            return Some(Builder { func, cx, next: call }.pointer_to(place, ty.pointee().unwrap_or(ty)));
        }
    };
    Some(func.intern(constant))
}

pub fn is_empty(func: &Function, cx: &Context, string: Value) -> bool {
    Data { cx, address: Address::of(func, cx, string) }.byte(0) == Some(0)
}

fn evaluate(func: &Function, cx: &Context, call: Value, function: Library) -> Option<Outcome> {
    use Library::*;
    use Outcome::{Found, Number};
    let data = |pointer: Value| Data { cx, address: Address::of(func, cx, pointer) };
    let count = |value: Value| u64::try_from(func.int(value)?.unsigned()).ok();
    let letter = |value: Value| Some(func.int(value)?.unsigned() as u8);
    let position = |found: Option<usize>| Found(found.map(|index| index as u64));
    let (&first, rest) = func.arguments(call).split_first()?;
    let text = data(first);
    // The length of the longest prefix whose letters are all in the string `set`, or all outside it.
    let span = |set: Value, inside: bool| {
        let set = data(set).string()?;
        if inside && set.is_empty() {
            Some(0)
        } else {
            text.find(u64::MAX, |byte| byte == 0 || set.contains(&byte) != inside)?
        }
    };
    Some(match (function, rest) {
        (StrLen, []) => Number(text.string()?.len() as i128),
        (StrNLen, &[limit]) => Number(text.find(count(limit)?, |byte| byte == 0)?.or(count(limit))?.into()),
        (StrCmp, &[other]) => text.compare(&data(other), Some(u64::MAX), true)?,
        (StrNCmp | MemCmp, &[other, limit]) => {
            text.compare(&data(other), count(limit), function == StrNCmp)?
        }
        (MemChr | MemRChr, &[_, limit]) if count(limit) == Some(0) => Found(None),
        (MemChr, &[wanted, limit]) => {
            Found(letter(wanted).and_then(|wanted| text.find(count(limit)?, |byte| byte == wanted))?)
        }
        (MemRChr, &[wanted, limit]) => {
            let wanted = letter(wanted)?;
            position(text.bytes(count(limit)?)?.iter().rposition(|&byte| byte == wanted))
        }
        (StrChr | StrRChr, &[wanted]) => {
            let (wanted, mut letters) = (letter(wanted)?, text.string()?);
            letters.push(0);
            let mut all = letters.iter().map(|&byte| byte == wanted);
            position(if function == StrChr {
                all.position(|found| found)
            } else {
                all.rposition(|found| found)
            })
        }
        (StrSpn | StrCSpn, &[_]) if text.byte(0) == Some(0) => Number(0),
        (StrSpn | StrCSpn, &[set]) => Number(span(set, function == StrSpn)?.into()),
        (StrPBrk, &[set]) => Found(Some(span(set, false)?).filter(|&index| text.byte(index) != Some(0))),
        (StrStr, &[part]) => match &data(part).string()?[..] {
            [] => Found(Some(0)),
            part => position(text.string()?.windows(part.len()).position(|window| window == part)),
        },
        _ => return None,
    })
}
