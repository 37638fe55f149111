//! Sizes, alignments and offsets, as the module's `target datalayout` sets them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Context, Int, Type, TypeKind};

/// Widths are in bits and alignments in bytes.
#[derive(Clone, Debug)]
pub struct DataLayout {
    pub big_endian: bool,
    /// The widths of the target's integer registers.
    pub native_widths: Vec<u32>,
    /// Address spaces whose pointers have no stable integer value.
    pub non_integral: Vec<u32>,
    /// Sorted by address space. The first is for space 0, and for those that are not listed.
    pub pointers: Vec<(u32, PointerLayout)>,
    /// Sorted by width.
    pub int_aligns: Vec<(u32, u64)>,
    pub float_aligns: BTreeMap<u32, u64>,
    pub vector_aligns: BTreeMap<u64, u64>,
    pub aggregate_align: u64,
    /// The address spaces of functions, stack slots and variables.
    pub program_space: u32,
    pub alloca_space: u32,
    pub global_space: u32,
    /// Whether the versions of LLVM that may read the file disagree on integers wider than 64 bits.
    pub wide_ints_vary: bool,
    /// Identified structs, laid out once by `Context::lay_out`, since they nest without a bound.
    structs: FxHashMap<Type, StructLayout>,
}

#[derive(Clone, Copy, Debug)]
pub struct PointerLayout {
    pub width: u32,
    pub index_width: u32,
    pub align: u64,
}

#[derive(Clone, Debug)]
struct StructLayout {
    size: u64,
    align: u64,
    fields: Vec<(u64, Type)>,
}

impl Default for DataLayout {
    fn default() -> DataLayout {
        DataLayout {
            big_endian: false,
            native_widths: Vec::new(),
            non_integral: Vec::new(),
            pointers: [(0, PointerLayout { width: 64, index_width: 64, align: 8 })].into(),
            int_aligns: [(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)].into(),
            float_aligns: BTreeMap::new(),
            vector_aligns: BTreeMap::new(),
            aggregate_align: 1,
            program_space: 0,
            alloca_space: 0,
            global_space: 0,
            wide_ints_vary: false,
            structs: FxHashMap::default(),
        }
    }
}

impl DataLayout {
    pub fn pointer(&self, space: u32) -> PointerLayout {
        self.pointers.iter().find(|(listed, _)| *listed == space).unwrap_or(&self.pointers[0]).1
    }

    pub fn set_pointer(&mut self, space: u32, layout: PointerLayout) {
        set(&mut self.pointers, space, layout);
    }

    pub fn set_int_align(&mut self, width: u32, align: u64) {
        set(&mut self.int_aligns, width, align);
    }
}

fn set<T>(sorted: &mut Vec<(u32, T)>, key: u32, value: T) {
    match sorted.binary_search_by_key(&key, |&(listed, _)| listed) {
        Ok(at) => sorted[at].1 = value,
        Err(at) => sorted.insert(at, (key, value)),
    }
}

/// Each of these gives `None` for a type without a fixed size.
impl Context {
    /// Records the layout of an identified struct. Those that it contains must be recorded already.
    pub fn lay_out(&mut self, named: Type) {
        if let Some(layout) = self.struct_layout(self.resolve(named)) {
            self.layout.structs.insert(named, layout);
        }
    }

    /// The bits of a scalar or vector.
    pub fn bit_size(&self, ty: Type) -> Option<u64> {
        match *ty.kind() {
            TypeKind::Int(width) => Some(width.into()),
            TypeKind::Float(float) => Some(float.width().into()),
            TypeKind::Ptr { space, .. } => Some(self.layout.pointer(space).width.into()),
            TypeKind::Vector { lanes, element } if !lanes.scalable => {
                self.bit_size(element)?.checked_mul(lanes.count.into())
            }
            _ => None,
        }
    }

    /// The bytes that a store of this type may write.
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        if ty.is_aggregate() { self.alloc_size(ty) } else { Some(self.bit_size(ty)?.div_ceil(8)) }
    }

    /// The bytes from one element of an array of this type to the next.
    pub fn alloc_size(&self, ty: Type) -> Option<u64> {
        self.size_and_align(ty).map(|(size, _)| size)
    }

    pub fn abi_align(&self, ty: Type) -> Option<u64> {
        self.size_and_align(ty).map(|(_, align)| align)
    }

    /// The offset and type of a struct's field.
    pub fn field(&self, ty: Type, index: usize) -> Option<(u64, Type)> {
        match self.layout.structs.get(&ty) {
            Some(layout) => layout.fields.get(index).copied(),
            None => self.struct_layout(ty)?.fields.get(index).copied(),
        }
    }

    pub fn field_offset(&self, ty: Type, index: usize) -> Option<u64> {
        self.field(ty, index).map(|(offset, _)| offset)
    }

    /// The width in which offsets from this pointer are computed.
    pub fn index_width(&self, pointer: Type) -> Option<u32> {
        Some(self.layout.pointer(pointer.address_space()?).index_width)
    }

    /// The width of a pointer that is a plain number, to all of whose bits an offset adds.
    pub fn address_width(&self, pointer: Type) -> Option<u32> {
        let space = pointer.address_space()?;
        let PointerLayout { width, index_width, .. } = self.layout.pointer(space);
        let is_plain = width == index_width && !self.layout.non_integral.contains(&space);
        (is_plain && (1..=Int::MAX_WIDTH).contains(&width)).then_some(width)
    }

    /// How many lanes, elements or fields there are.
    pub fn count(&self, ty: Type) -> Option<u64> {
        match self.resolve(ty).kind() {
            TypeKind::Struct { fields, .. } => Some(fields.len() as u64),
            TypeKind::Array { len, .. } => Some(*len),
            TypeKind::Vector { lanes, .. } if !lanes.scalable => Some(lanes.count.into()),
            _ => None,
        }
    }

    fn size_and_align(&self, ty: Type) -> Option<(u64, u64)> {
        let layout = &self.layout;
        let natural = || self.store_size(ty)?.checked_next_power_of_two();
        let align = match *ty.kind() {
            TypeKind::Named(_) => return layout.structs.get(&ty).map(|found| (found.size, found.align)),
            TypeKind::Struct { .. } => return self.struct_layout(ty).map(|found| (found.size, found.align)),
            TypeKind::Array { len, element } => {
                let (size, align) = self.size_and_align(element)?;
                return Some((size.checked_mul(len)?, align));
            }
            TypeKind::Int(65..) if layout.wide_ints_vary => return None,
            TypeKind::Int(width) => {
                layout.int_aligns.iter().find(|&&(listed, _)| listed >= width).or(layout.int_aligns.last())?.1
            }
            TypeKind::Float(float) => layout.float_aligns.get(&float.width()).copied().or_else(natural)?,
            TypeKind::Vector { .. } => {
                layout.vector_aligns.get(&self.bit_size(ty)?).copied().or_else(natural)?
            }
            TypeKind::Ptr { space, .. } => layout.pointer(space).align,
            _ => return None,
        };
        Some((self.store_size(ty)?.checked_next_multiple_of(align)?, align))
    }

    fn struct_layout(&self, ty: Type) -> Option<StructLayout> {
        let TypeKind::Struct { packed, fields } = ty.kind() else { return None };
        let (mut end, mut widest, mut placed) = (0u64, 1, Vec::with_capacity(fields.len()));
        for &field in fields {
            let (size, align) = self.size_and_align(field)?;
            let align = if *packed { 1 } else { align };
            let offset = end.checked_next_multiple_of(align)?;
            placed.push((offset, field));
            end = offset.checked_add(size)?;
            widest = widest.max(align);
        }
        let align = if *packed { 1 } else { widest.max(self.layout.aggregate_align) };
        Some(StructLayout { size: end.checked_next_multiple_of(align)?, align, fields: placed })
    }
}
