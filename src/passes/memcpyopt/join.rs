//! Stores of constants to adjacent bytes become one `memset`, or one wider store.

use std::ops::Range;

use crate::analysis::address::{self, Address};
use crate::analysis::contents;
use crate::analysis::transfer::Transfer;
use crate::edit::{self, Builder, Place};
use crate::ir::{
    Attribute, Attributes, Call, Constant, ConstantKind, Context, Detail, Function, Int, Op, Type, Value,
    Work,
};
use crate::passes::{Journal, Unit};

/// The most pieces of a run. Each new one is compared with all the others.
const MAX_RUN: usize = 2 * Work::NEAR;

/// A write of known bytes.
struct Piece {
    inst: Value,
    pointer: Value,
    align: u64,
    bytes: Range<i64>,
    /// The byte that it repeats, if it does.
    fill: Option<u8>,
    /// What it stores, if that is an integer or float.
    bits: Option<Int>,
}

/// Pieces from one base that do not overlap, with nothing between them that could see their order.
#[derive(Default)]
struct Run {
    address: Option<Address>,
    pieces: Vec<Piece>,
}

pub fn run(Unit { func, cx, dominators, changes, journal, .. }: &mut Unit) {
    let mut run = Run::default();
    for block in changes.blocks(dominators) {
        let mut cursor = func.first(block);
        while let Some(inst) = cursor {
            cursor = func.next(inst);
            if func[inst].op.is_pure() {
                continue;
            }
            let piece = Piece::of(func, cx, inst);
            if !run.pieces.is_empty() && !run.admits(func, cx, inst) {
                run.flush(func, cx, journal);
            }
            if let Some((piece, address)) = piece {
                run.address = Some(address);
                run.pieces.push(piece);
            }
        }
    }
}

/// The pointer and size of a simple access or a fill.
fn extent(func: &Function, cx: &Context, inst: Value) -> Option<(Address, Value, Range<i64>)> {
    let (pointer, size) = match address::accessed(func, inst) {
        Some(_) if !func[inst].is_simple_access() => return None,
        Some((pointer, ty)) => (pointer, cx.store_size(ty)?),
        None => Transfer::of(func, cx, inst)
            .filter(|fill| !fill.is_copy())
            .and_then(|fill| Some((fill.to, fill.size?)))?,
    };
    let address = Address::of(func, cx, pointer);
    let bytes = address.offset..address.offset.checked_add_unsigned(size)?;
    Some((address, pointer, bytes))
}

impl Piece {
    fn of(func: &Function, cx: &Context, inst: Value) -> Option<(Piece, Address)> {
        let (fill, bits, align) = if func[inst].op == Op::Store {
            let constant = func
                .constant(func.operands(inst)[0])
                .filter(|constant| cx.bit_size(constant.ty).is_some_and(|bits| bits % 8 == 0))?;
            let bits = contents::number_width(constant.ty).and(constant.as_bits());
            let first = bits
                .map(|bits| bits.unsigned() as u8)
                .or((constant.is_zero() && constant.ty.address_space().unwrap_or(0) == 0).then_some(0));
            let fill =
                first.filter(|&byte| contents::repeated(cx, byte, constant.ty).as_ref() == Some(constant));
            (fill, if constant.ty.is_vector() { None } else { bits }, address::alignment(func, cx, inst))
        } else {
            let fill = Transfer::of(func, cx, inst).filter(|fill| !fill.is_copy())?;
            if func.callee(inst) != cx.memset() {
                return None;
            }
            (
                Some(func.int(fill.from)?.unsigned() as u8),
                None,
                Transfer::alignment(func, cx, inst, Transfer::TO),
            )
        };
        let (address, pointer, bytes) = extent(func, cx, inst)?;
        if fill.is_none() && bits.is_none() {
            return None;
        }
        Some((Piece { inst, pointer, align, bytes, fill, bits }, address))
    }
}

impl Run {
    /// Whether the pieces so far may all move below `inst`.
    fn admits(&self, func: &Function, cx: &Context, inst: Value) -> bool {
        self.pieces.len() < MAX_RUN
            && extent(func, cx, inst).zip(self.address.as_ref()).is_some_and(|((address, _, bytes), own)| {
                address.distance_from(own).is_some()
                    && self
                        .pieces
                        .iter()
                        .all(|piece| piece.bytes.end <= bytes.start || bytes.end <= piece.bytes.start)
            })
    }

    fn flush(&mut self, func: &mut Function, cx: &Context, journal: &mut Journal) {
        self.pieces.sort_unstable_by_key(|piece| piece.bytes.start);
        for mut rest in self.pieces.chunk_by(|a, b| a.bytes.end == b.bytes.start) {
            while rest.len() > 1 && journal.may_step() {
                let joined = fill(func, cx, rest).or_else(|| widen(func, cx, rest));
                let (done, later) = rest.split_at(joined.unwrap_or(1));
                if joined.is_some() {
                    journal.note("memcpyopt/join", || format!("joined {} writes of constants", done.len()));
                    done.iter().for_each(|piece| edit::remove_with_operands(func, cx, piece.inst));
                }
                rest = later;
            }
        }
        self.pieces.clear();
    }
}

fn size(pieces: &[Piece]) -> u64 {
    pieces.iter().map(|piece| piece.bytes.end.abs_diff(piece.bytes.start)).sum()
}

/// A builder just before the last of these pieces to run, and the place where the lowest writes.
fn start<'a>(func: &'a mut Function, cx: &'a Context, pieces: &[Piece]) -> (Builder<'a>, Place) {
    let next = pieces
        .iter()
        .map(|piece| piece.inst)
        .max_by_key(|&inst| func.position(inst))
        .expect("there is a piece");
    let place = Place { pointer: pieces[0].pointer, offset: 0, align: pieces[0].align, inbounds: true };
    (Builder { func, cx, next }, place)
}

/// Writes the first pieces with one `memset`, if they are more than a register holds. Returns how many.
fn fill(func: &mut Function, cx: &Context, pieces: &[Piece]) -> Option<usize> {
    let byte = pieces[0].fill?;
    let pieces = &pieces[..pieces.iter().take_while(|piece| piece.fill == Some(byte)).count()];
    let memset = cx.memset()?;
    if pieces.len() <= 1 || size(pieces) <= 8 {
        return None;
    }
    let ty = cx.signature(memset)?.ty;
    let (_, params @ &[to, _, length, _], _) = ty.as_function()? else { return None };
    let length = Int::new(length.int_width()?, size(pieces).into());
    let pointer = func[pieces[0].pointer].ty;
    if pointer != to
        || !cx.permissions(func.global).allows_memset()
        || length.unsigned() != size(pieces).into()
    {
        return None;
    }
    let callee = Constant::new(cx.globals[memset].ty, ConstantKind::Global(memset));
    let constants = [
        Constant::int(Int::new(8, byte.into())),
        Constant::int(length),
        Constant::int(Int::bool(false)),
        callee,
    ];
    let [byte, length, volatile, callee] = constants.map(|constant| func.intern(constant));
    let (mut builder, place) = start(func, cx, pieces);
    let call = builder.create(Op::Call, Type::void(), &[place.pointer, byte, length, volatile, callee]);
    let mut arguments = vec![Attributes::default(); params.len()];
    arguments[Transfer::TO] = Attributes::from_iter([Attribute::Align(place.align)]);
    let (result, attributes) = Default::default();
    let site =
        Call { tail: None, convention: "".into(), ty, result, arguments, attributes, bundles: Vec::new() };
    func[call].set_detail(Detail::from(site));
    Some(pieces.len())
}

/// Writes the first pieces with one store of a native width. Returns how many.
fn widen(func: &mut Function, cx: &Context, pieces: &[Piece]) -> Option<usize> {
    // No store is wider than 64 bits, and no piece is narrower than 8.
    let numbers = pieces.iter().take(8).take_while(|piece| piece.bits.is_some()).count();
    let is_native = |&count: &usize| {
        cx.layout
            .native_widths
            .iter()
            .any(|&width| width <= 64 && u64::from(width) == 8 * size(&pieces[..count]))
    };
    let pieces = &pieces[..(2..=numbers).rev().find(is_native)?];
    let width = 8 * size(pieces) as u32;
    let append = |whole: Int, bits: Int| (whole << bits.width()) | bits.zext(width);
    let bits = pieces.iter().filter_map(|piece| piece.bits);
    let whole = if cx.layout.big_endian {
        bits.fold(Int::zero(width), append)
    } else {
        bits.rev().fold(Int::zero(width), append)
    };
    let value = func.intern(Constant::int(whole));
    let (mut builder, place) = start(func, cx, pieces);
    builder.store(place, value);
    Some(pieces.len())
}
