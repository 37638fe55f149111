//! The typing rules of the pure operators, for instructions and constant expressions alike.

use super::{Context, Family, Int, Lanes, Op, Type, TypeKind};

/// A type, or what the operator asks of its operands.
type Typed = Result<Type, &'static str>;

impl Type {
    /// Whether this is an integer of any width, or a vector of them.
    pub fn is_integer(self) -> bool {
        matches!(self.scalar().kind(), TypeKind::Int(_))
    }

    /// What checked arithmetic gives on operands of this type.
    pub fn with_overflow(self) -> Type {
        Type::new(TypeKind::Struct { packed: false, fields: [self, self.with_scalar(Type::bool())].into() })
    }

    /// Whether an instruction or parameter can have this type.
    pub fn is_first_class(self) -> bool {
        !matches!(self.kind(), TypeKind::Void | TypeKind::Function { .. })
    }

    /// The result, the parameters and the variadic mark of a function type.
    pub fn as_function(self) -> Option<(Type, &'static [Type], bool)> {
        match self.kind() {
            TypeKind::Function { result, params, variadic } => Some((*result, params, *variadic)),
            _ => None,
        }
    }
}

impl Context {
    /// The type that a pure operator gives. Only casts and three-way comparisons look at `target`.
    /// `constant` gives the value of the operand at an index, if that is a constant integer.
    pub fn result_type(
        &self,
        op: Op,
        operands: &[Type],
        target: Type,
        constant: &dyn Fn(usize) -> Option<Int>,
    ) -> Typed {
        if operands.is_empty() || (op.arity() != 0 && operands.len() != op.arity()) {
            return Err("has the wrong number of operands");
        }
        let first = operands[0];
        let alike = operands.iter().all(|&ty| ty == first);
        let is_index = |ty: Type| matches!(ty.kind(), TypeKind::Int(_));
        let (holds, ty, demand) = match (op, op.family()) {
            (Op::BSwap, _) => {
                let even = matches!(first.scalar().kind(), TypeKind::Int(width) if width % 16 == 0);
                (even, first, "takes an even number of bytes")
            }
            (_, Family::Integer | Family::IntegerIntrinsic) => {
                (alike && first.is_integer(), first, "takes integers of one type")
            }
            (_, Family::Float | Family::FloatIntrinsic) => {
                (alike && first.float().is_some(), first, "takes floating-point values of one type")
            }
            (Op::ICmp(_), _) => (
                alike && (first.is_integer() || first.address_space().is_some()),
                first.with_scalar(Type::bool()),
                "takes integers or pointers of one type",
            ),
            (Op::FCmp(_) | Op::IsFpClass(_), _) => (
                alike && first.float().is_some(),
                first.with_scalar(Type::bool()),
                "takes floating-point values of one type",
            ),
            (_, Family::ThreeWay) => {
                let holds_order = target.is_integer() && target.scalar() != Type::bool();
                (
                    alike && first.is_integer() && holds_order && target.lanes() == first.lanes(),
                    target,
                    "takes integers of one type, and gives two bits or more for each lane",
                )
            }
            (_, Family::Reduction) => {
                (first.is_vector() && first.is_integer(), first.scalar(), "takes a vector of integers")
            }
            (_, Family::Checked) => {
                (alike && first.is_integer(), first.with_overflow(), "takes integers of one type")
            }
            (_, Family::Cast) => (can_cast(op, first, target), target, "cannot convert between these types"),
            (Op::Select, _) => {
                let ty = operands[1];
                let chooses = first == Type::bool() || first == ty.with_scalar(Type::bool());
                (chooses && ty == operands[2] && !ty.is_token(), ty, "takes an i1 and two values of one type")
            }
            (Op::Gep(source), _) => return self.address_type(source, operands, constant),
            (Op::ExtractValue(path), _) => return self.field_type(first, &path),
            (Op::InsertValue(path), _) => {
                (self.field_type(first, &path)? == operands[1], first, "takes a value of the field's type")
            }
            (Op::ExtractElement, _) => {
                (first.is_vector() && is_index(operands[1]), first.scalar(), "takes a vector and an index")
            }
            (Op::InsertElement, _) => (
                first.is_vector() && operands[1] == first.scalar() && is_index(operands[2]),
                first,
                "takes a vector, an element and an index",
            ),
            (Op::ShuffleVector, _) => {
                let scalable = |ty: Type| ty.lanes().map(|lanes| lanes.scalable);
                let mask = operands[2];
                let masks = mask.scalar() == Type::int(32) && scalable(mask) == scalable(first);
                (
                    first.is_vector() && operands[1] == first && masks,
                    mask.with_scalar(first.scalar()),
                    "takes two vectors of one type and a vector of i32",
                )
            }
            (Op::Freeze, _) => (true, first, ""),
            _ => return Err("is not an instruction"),
        };
        if holds { Ok(ty) } else { Err(demand) }
    }

    fn field_type(&self, aggregate: Type, path: &[u32]) -> Typed {
        let step = |ty: Type, &index: &u32| match self.resolve(ty).kind() {
            TypeKind::Array { len, element } => (u64::from(index) < *len).then_some(*element),
            TypeKind::Struct { fields, .. } => fields.get(index as usize).copied(),
            _ => None,
        };
        match path.iter().try_fold(aggregate, step) {
            Some(field) if !path.is_empty() => Ok(field),
            _ => Err("names no field of its operand"),
        }
    }

    fn address_type(
        &self,
        source: Type,
        operands: &[Type],
        constant: &dyn Fn(usize) -> Option<Int>,
    ) -> Typed {
        let pointer = operands[0].scalar();
        if !pointer.is_ptr() || pointer.pointee().is_some_and(|pointee| pointee != source) {
            return Err("takes a pointer to its element type");
        }
        let (mut shape, mut element) = (operands[0], source);
        for (place, &index) in operands.iter().enumerate().skip(1) {
            if !index.is_integer() {
                return Err("takes integers as indices");
            } else if index.is_vector() && shape.is_vector() && index.lanes() != shape.lanes() {
                return Err("takes vectors of one length");
            } else if index.is_vector() {
                shape = index;
            }
            if place > 1 {
                element = match self.resolve(element).kind() {
                    TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => *element,
                    TypeKind::Struct { fields, .. } => *constant(place)
                        .filter(|field| field.width() == 32)
                        .and_then(|field| fields.get(field.unsigned() as usize))
                        .ok_or("takes the number of a field, as an i32 constant, to index a struct")?,
                    _ => return Err("has more indices than its element type has levels"),
                };
            }
        }
        Ok(shape.with_scalar(pointer.pointing_to(element)))
    }
}

fn can_cast(op: Op, from: Type, to: Type) -> bool {
    let narrower = |a: Type, b: Type| lane_width(a) < lane_width(b);
    let (is_float, is_pointer) = (|ty: Type| ty.float().is_some(), |ty: Type| ty.address_space().is_some());
    let lanewise = match op {
        Op::Trunc => from.is_integer() && to.is_integer() && narrower(to, from),
        Op::ZExt | Op::SExt => from.is_integer() && to.is_integer() && narrower(from, to),
        Op::FPTrunc => is_float(from) && is_float(to) && narrower(to, from),
        Op::FPExt => is_float(from) && is_float(to) && narrower(from, to),
        Op::FPToUI | Op::FPToSI => is_float(from) && to.is_integer(),
        Op::UIToFP | Op::SIToFP => from.is_integer() && is_float(to),
        Op::PtrToInt | Op::PtrToAddr => is_pointer(from) && to.is_integer(),
        Op::IntToPtr => from.is_integer() && is_pointer(to),
        Op::AddrSpaceCast => is_pointer(from) && is_pointer(to) && from.address_space() != to.address_space(),
        _ => return can_bitcast(from, to),
    };
    lanewise && from.lanes() == to.lanes()
}

fn can_bitcast(from: Type, to: Type) -> bool {
    let lanes = |ty: Type| ty.lanes().unwrap_or(Lanes { count: 1, scalable: false });
    let size = |ty: Type| Some((u64::from(lane_width(ty)?) * u64::from(lanes(ty).count), lanes(ty).scalable));
    let is_target_type = |ty: Type| matches!(ty.kind(), TypeKind::Other(_));
    if from.address_space().is_some() || to.address_space().is_some() {
        from.address_space() == to.address_space() && lanes(from) == lanes(to)
    } else {
        is_target_type(from) || is_target_type(to) || (size(from).is_some() && size(from) == size(to))
    }
}

fn lane_width(ty: Type) -> Option<u32> {
    match ty.scalar().kind() {
        TypeKind::Int(width) => Some(*width),
        TypeKind::Float(float) => Some(float.width()),
        _ => None,
    }
}
