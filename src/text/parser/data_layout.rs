//! The string after `target datalayout`.

use crate::ir::{DataLayout, Int, PointerLayout};

/// Applies each specification. An error gives the one that is malformed.
pub fn parse<'s>(text: &'s str, layout: &mut DataLayout) -> Result<(), &'s str> {
    text.split('-').filter(|spec| !spec.is_empty()).try_for_each(|spec| apply(spec, layout).ok_or(spec))
}

fn apply(spec: &str, layout: &mut DataLayout) -> Option<()> {
    let (kind, rest) = spec.split_at(spec.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(spec.len()));
    let field = |field: &str| if field.is_empty() { Some(0) } else { field.parse::<u32>().ok() };
    let fields = || rest.split(':').map(field).collect::<Option<Vec<u32>>>();
    let bytes = |bits: u32| Some(u64::from(bits / 8).max(1)).filter(|bytes| bytes.is_power_of_two());
    match kind {
        "e" | "E" => layout.big_endian = kind == "E",
        "P" => layout.program_space = field(rest)?,
        "A" => layout.alloca_space = field(rest)?,
        "G" => layout.global_space = field(rest)?,
        "n" => layout.native_widths = fields()?,
        "ni" => layout.non_integral = fields()?.split_off(1),
        "a" => layout.aggregate_align = bytes(*fields()?.get(1)?)?,
        "i" | "f" | "v" => {
            let [width, align, ..] = fields()?[..] else { return None };
            match kind {
                "i" => layout.set_int_align(width, bytes(align)?),
                "f" => _ = layout.float_aligns.insert(width, bytes(align)?),
                _ => _ = layout.vector_aligns.insert(width.into(), bytes(align)?),
            }
        }
        _ if kind.starts_with('p') => {
            let fields = fields()?;
            let [space, width, align, ..] = fields[..] else { return None };
            let index_width = fields.get(4).copied().unwrap_or(width);
            if !(1..=width.min(Int::MAX_WIDTH)).contains(&index_width) {
                return None;
            }
            layout.set_pointer(space, PointerLayout { width, index_width, align: bytes(align)? });
            // Letters after the `p` mark pointers that are more than their address.
            if kind != "p" {
                layout.non_integral.push(space);
            }
        }
        _ => {}
    }
    Some(())
}
