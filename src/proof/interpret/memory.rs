//! Objects and their contents. Contents are sparse: a byte that was never written has none of its
//! own, and shows the object's background.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Lane, Provenance};
use crate::ir::{Int, Text};

/// What is fixed about an object.
#[derive(Clone, Debug)]
pub struct Object {
    pub address: u128,
    pub size: u64,
    /// The alignment that is written on a stack slot.
    pub align: Option<u64>,
    /// That of the global or block that it is, if it is one.
    pub name: Option<Text>,
    /// Whether a store to it is undefined.
    pub constant: bool,
    /// Whether only the function itself may change it.
    pub steady: bool,
    /// Whether nothing outside the function can reach it at first.
    pub private: bool,
    pub fate: Fate,
    pub background: Background,
    /// How many events had passed when it was made.
    pub born: u64,
}

/// Whether the caller sees what the function leaves in an object.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fate {
    Seen,
    SeenIfReached,
    LostOnUnwind,
    Lost,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Background {
    Undef,
    Zero,
    /// The initializer of the global of the object's name.
    Initializer,
    /// What the world has made up under this key.
    Arbitrary(u64),
}

/// What one side knows of an object as it runs.
#[derive(Clone, Debug)]
pub struct Contents {
    pub written: Image,
    pub background: Background,
    pub alive: bool,
    /// Whether any unknown code may access it.
    pub shared: bool,
    /// Whether another thread may own it: there was a release, and no plain access since.
    pub released: bool,
    /// Whether a pointer to it was ever stored.
    pub stored: bool,
    pub changed: bool,
    /// Whether a load has promised that it never changes.
    pub invariant: bool,
    /// Whether it has had an atomic access, and whether a plain one.
    pub atomically: bool,
    pub plainly: bool,
}

impl Object {
    /// An object that anyone may read and write.
    pub fn new(size: u64, background: Background) -> Object {
        Object {
            address: 0,
            size,
            align: None,
            name: None,
            constant: false,
            steady: false,
            private: false,
            fate: Fate::Seen,
            background,
            born: 0,
        }
    }

    /// The offset of `address`, if `size` bytes from there are inside.
    pub fn offset_of(&self, address: Int, size: u64) -> Option<u64> {
        let offset = u64::try_from(address.unsigned().checked_sub(self.address)?).ok()?;
        (offset.checked_add(size)? <= self.size).then_some(offset)
    }
}

impl Contents {
    pub fn new(object: &Object) -> Contents {
        Contents {
            written: Image::default(),
            background: object.background,
            alive: true,
            shared: !object.private,
            released: false,
            stored: false,
            changed: false,
            invariant: false,
            atomically: false,
            plainly: false,
        }
    }

    /// Replaces every byte.
    pub fn reset(&mut self, background: Background) {
        self.written = Image::default();
        self.background = background;
        self.changed = true;
    }
}

/// The bytes of one entry of an image. An aligned scalar lies in one, and a lone byte wastes little.
const CHUNK: u64 = 16;

#[derive(Clone, Copy, Debug)]
struct Byte {
    bits: u8,
    undef: u8,
    poison: bool,
    provenance: Provenance,
}

/// Bytes at some offsets.
#[derive(Clone, Default, Debug)]
pub struct Image(IndexMap<u64, [Option<Byte>; CHUNK as usize], FxBuildHasher>);

impl Image {
    pub fn get(&self, offset: u64) -> Option<Lane> {
        let Byte { bits, undef, poison, provenance } =
            self.0.get(&(offset / CHUNK))?[(offset % CHUNK) as usize]?;
        Some(Lane { bits: Int::new(8, bits.into()), undef: Int::new(8, undef.into()), poison, provenance })
    }

    pub fn set(&mut self, offset: u64, Lane { bits, undef, poison, provenance }: Lane) {
        let byte = Byte { bits: bits.unsigned() as u8, undef: undef.unsigned() as u8, poison, provenance };
        self.0.entry(offset / CHUNK).or_default()[(offset % CHUNK) as usize] = Some(byte);
    }

    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|(&chunk, bytes)| {
            (0..CHUNK).filter(|&at| bytes[at as usize].is_some()).map(move |at| chunk * CHUNK + at)
        })
    }
}
