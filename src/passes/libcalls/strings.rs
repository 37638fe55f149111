//! The functions of `string.h` that only read, and `llvm.objectsize`, where their result is a constant.

use std::cmp::Ordering;

use crate::analysis::address::{self, Address, Base};
use crate::analysis::contents;
use crate::edit::{Builder, Place};
use crate::ir::{Attribute, Constant, Context, Function, GlobalKind, Int, Op, Value};

/// The most bytes that one fold reads.
const MAX_LENGTH: u64 = 4096;
const NAMES: [&str; 14] = [
    "bcmp", "memchr", "memcmp", "memrchr", "strchr", "strcmp", "strcspn", "strlen", "strncmp", "strnlen",
    "strpbrk", "strrchr", "strspn", "strstr",
];

pub fn knows(name: &str) -> bool {
    NAMES.contains(&name) || name.starts_with("llvm.objectsize.")
}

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
        let start = u64::try_from(self.address.offset)
            .ok()
            .filter(|_| self.address.terms.is_empty() && index < MAX_LENGTH)?;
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

/// The value of a call of the function `name`, if its arguments decide it and its type is the library's.
pub fn fold(func: &mut Function, cx: &Context, call: Value, name: &str) -> Option<Value> {
    let ty = func[call].ty;
    let constant = match evaluate(func, cx, call, name)? {
        Outcome::Number(number) => {
            let width = ty.int_width().filter(|&width| width >= 16 && !ty.is_vector())?;
            Constant::int(Int::from_signed(width, number))
        }
        Outcome::Found(_) if ty != func[func.arguments(call)[0]].ty => return None,
        Outcome::Found(None) => Constant::zero(ty),
        Outcome::Found(Some(index)) => {
            let place =
                Place { pointer: func.arguments(call)[0], offset: index as i64, align: 1, inbounds: true };
            return Some(Builder { func, cx, next: call }.pointer_to(place, ty.pointee().unwrap_or(ty)));
        }
    };
    Some(func.intern(constant))
}

fn evaluate(func: &Function, cx: &Context, call: Value, name: &str) -> Option<Outcome> {
    use Outcome::{Found, Number};
    let data = |pointer: Value| {
        func[pointer].ty.is_ptr().then(|| Data { cx, address: Address::of(func, cx, pointer) })
    };
    let count = |value: Value| u64::try_from(func.int(value)?.unsigned()).ok();
    let letter = |value: Value| Some(func.int(value)?.unsigned() as u8);
    let position = |found: Option<usize>| Found(found.map(|index| index as u64));
    let (&first, rest) = func.arguments(call).split_first()?;
    let text = data(first)?;
    // The length of the longest prefix whose letters are all in the string `set`, or all outside it.
    let span = |set: Value, inside: bool| {
        let set = data(set)?.string()?;
        if inside && set.is_empty() {
            Some(0)
        } else {
            text.find(u64::MAX, |byte| byte == 0 || set.contains(&byte) != inside)?
        }
    };
    Some(match (name, rest) {
        ("strlen", []) => Number(text.string()?.len() as i128),
        ("strnlen", &[limit]) => Number(text.find(count(limit)?, |byte| byte == 0)?.or(count(limit))?.into()),
        ("strcmp", &[other]) => text.compare(&data(other)?, Some(u64::MAX), true)?,
        ("strncmp" | "memcmp" | "bcmp", &[other, limit]) => {
            text.compare(&data(other)?, count(limit), name == "strncmp")?
        }
        ("memchr" | "memrchr", &[_, limit]) if count(limit) == Some(0) => Found(None),
        ("memchr", &[wanted, limit]) => {
            Found(letter(wanted).and_then(|wanted| text.find(count(limit)?, |byte| byte == wanted))?)
        }
        ("memrchr", &[wanted, limit]) => {
            let wanted = letter(wanted)?;
            position(text.bytes(count(limit)?)?.iter().rposition(|&byte| byte == wanted))
        }
        ("strchr" | "strrchr", &[wanted]) => {
            let (wanted, mut letters) = (letter(wanted)?, text.string()?);
            letters.push(0);
            let mut all = letters.iter().map(|&byte| byte == wanted);
            position(if name == "strchr" {
                all.position(|found| found)
            } else {
                all.rposition(|found| found)
            })
        }
        ("strspn" | "strcspn", &[_]) if text.byte(0) == Some(0) => Number(0),
        ("strspn" | "strcspn", &[set]) => Number(span(set, name == "strspn")?.into()),
        ("strpbrk", &[set]) => Found(Some(span(set, false)?).filter(|&index| text.byte(index) != Some(0))),
        ("strstr", &[part]) => match &data(part)?.string()?[..] {
            [] => Found(Some(0)),
            part => position(text.string()?.windows(part.len()).position(|window| window == part)),
        },
        (_, [_, _, _]) if name.starts_with("llvm.objectsize.") => {
            let size = object_size(func, cx, &text.address)?;
            let fits = |&left: &u64| {
                func[call].ty.int_width().is_some_and(|width| left.checked_ilog2().unwrap_or(0) < width)
            };
            Number(
                Some(u64::try_from(text.address.offset).map_or(0, |start| size.saturating_sub(start)))
                    .filter(fits)?
                    .into(),
            )
        }
        _ => return None,
    })
}

/// The size of the slot, variable or allocation in which an address is at a constant offset.
fn object_size(func: &Function, cx: &Context, address: &Address) -> Option<u64> {
    match address.base {
        _ if !address.terms.is_empty() => None,
        Base::Value(slot) if matches!(func[slot].op, Op::Alloca(_)) => address::slot_size(func, cx, slot),
        Base::Value(call) => {
            let callee = cx.signature(func.callee(call)?)?;
            let mut attributes =
                cx.expand(&func[call].call()?.attributes).chain(cx.expand(&callee.attributes));
            let Attribute::Applied(_, factors) = attributes.find(|found| found.keyword() == "allocsize")?
            else {
                return None;
            };
            factors.split(',').try_fold(1u64, |size, index| {
                let factor = func.int(*func.arguments(call).get(index.trim().parse::<usize>().ok()?)?)?;
                size.checked_mul(factor.signed().try_into().ok()?)
            })
        }
        Base::Global(global) => {
            let GlobalKind::Variable(variable) = &cx.globals[global].kind else { return None };
            let is_final = variable.initializer.is_some() && !cx.is_interposable(global);
            cx.alloc_size(variable.content).filter(|_| is_final)
        }
    }
}
