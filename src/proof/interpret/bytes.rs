//! Reading and writing the bytes of an object, whatever their type.

use super::objects::Location;
use super::promise::Promise;
use super::value::{lane_width, to_bytes};
use super::{Background, Lane, Machine, Provenance, Side, Stop};
use crate::ir::{Constant, ConstantKind, GlobalKind, Int, Type, TypeKind};

impl Machine<'_> {
    pub fn read_byte(&mut self, object: Provenance, offset: u64) -> Result<Lane, Stop> {
        let contents = self.contents(object);
        if !contents.alive {
            return Ok(Lane::poison(8));
        }
        contents.written.get(offset).map_or_else(|| self.background_byte(object, offset), Ok)
    }

    /// Reads bytes of no particular type. A small record that is copied often holds pointers.
    pub(super) fn read_range(&mut self, place: Location, size: u64) -> Result<Vec<Lane>, Stop> {
        let word = u64::from(lane_width(self.cx(), Type::ptr())? / 8).max(1);
        if let Background::Arbitrary(key) = self.contents(place.object).background
            && size <= 8 * word
        {
            for offset in (0..size / word).map(|index| place.offset + index * word) {
                let ty =
                    if self.world.toss((key, offset), 50) { Type::ptr() } else { Type::int(8 * word as u32) };
                self.world.prepare(key, offset, ty, &Promise::default())?;
            }
        }
        (place.offset..place.offset + size).map(|offset| self.read_byte(place.object, offset)).collect()
    }

    pub(super) fn background_byte(&mut self, object: Provenance, offset: u64) -> Result<Lane, Stop> {
        match self.contents(object).background {
            Background::Undef => Ok(Lane::undef(8)),
            Background::Zero => Ok(Lane::new(Int::zero(8))),
            Background::Arbitrary(key) => Ok(self.world.byte(key, offset)),
            Background::Initializer => {
                let global =
                    self.inspect(object, |object| self.program.global(object.name.as_ref()?)).flatten();
                let initializer = global.and_then(|global| match &self.cx().globals[global].kind {
                    GlobalKind::Variable(variable) => variable.initializer.as_ref(),
                    _ => None,
                });
                self.constant_byte(
                    initializer.ok_or(Stop::Unsupported("a global that only one side defines"))?,
                    offset,
                )
            }
        }
    }

    /// Padding is undef in LLVM, and zero in practice, so each side gets the one that is safe for it.
    pub(super) fn padding(&self, width: u32) -> Lane {
        if self.side == Side::Source { Lane::undef(width) } else { Lane::new(Int::zero(width)) }
    }

    fn constant_byte(&mut self, mut constant: &Constant, mut offset: u64) -> Result<Lane, Stop> {
        let cx = self.cx();
        loop {
            let parts = match &constant.kind {
                ConstantKind::Null => return Ok(Lane::new(Int::zero(8))),
                ConstantKind::Undef => return Ok(Lane::undef(8)),
                ConstantKind::Poison => return Ok(Lane::poison(8)),
                ConstantKind::Bytes(bytes) => {
                    let byte = bytes.get(offset as usize);
                    return Ok(byte.map_or(self.padding(8), |&byte| Lane::new(Int::new(8, byte.into()))));
                }
                ConstantKind::Aggregate(parts) if !constant.ty.is_vector() => parts,
                _ => {
                    let value = self.constant(constant)?;
                    let bytes = to_bytes(cx, &value, |width| self.padding(width));
                    return Ok(bytes.get(offset as usize).copied().unwrap_or(self.padding(8)));
                }
            };
            let (index, start) = match *constant.ty.kind() {
                TypeKind::Array { element, .. } => {
                    let stride = cx.alloc_size(element).unwrap_or(0).max(1);
                    ((offset / stride) as usize, offset - offset % stride)
                }
                _ => {
                    let starts =
                        (0..parts.len()).filter_map(|at| Some((at, cx.field_offset(constant.ty, at)?)));
                    starts.take_while(|&(_, start)| start <= offset).last().unwrap_or((0, 0))
                }
            };
            let Some(part) = parts.get(index) else { return Ok(self.padding(8)) };
            (constant, offset) = (part, offset - start);
        }
    }

    pub(super) fn write_bytes(&mut self, place: Location, bytes: &[Lane]) -> Result<(), Stop> {
        if self.inspect(place.object, |object| object.constant) == Some(true) {
            return Err(Stop::Undefined("a store to a constant"));
        }
        if !self.contents(place.object).alive {
            return Err(Stop::Undefined("a store to a dead stack slot"));
        }
        self.writes += 1;
        for (offset, &byte) in (place.offset..).zip(bytes) {
            if !matches!(byte.provenance, Provenance::None | Provenance::Any) {
                self.contents(byte.provenance).stored = true;
            }
            self.contents(place.object).written.set(offset, byte);
        }
        self.contents(place.object).changed = true;
        Ok(())
    }
}
