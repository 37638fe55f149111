//! Sets of values, blocks or globals, as one bit for each.

use std::marker::PhantomData;

use cranelift_entity::EntityRef;

/// Cranelift's own set makes a call for each insertion, which shows in every walk over a function.
#[derive(Clone)]
pub struct EntitySet<E> {
    words: Vec<u64>,
    entity: PhantomData<E>,
}

impl<E> Default for EntitySet<E> {
    fn default() -> Self {
        EntitySet { words: Vec::new(), entity: PhantomData }
    }
}

impl<E: EntityRef> EntitySet<E> {
    /// An empty set that need not grow for indices below `bound`.
    pub fn with_capacity(bound: usize) -> Self {
        EntitySet { words: vec![0; bound.div_ceil(64)], entity: PhantomData }
    }

    pub fn contains(&self, entity: E) -> bool {
        self.words.get(entity.index() / 64).is_some_and(|word| word & bit(entity) != 0)
    }

    /// Returns whether it was new.
    #[inline]
    pub fn insert(&mut self, entity: E) -> bool {
        let word = match self.words.get_mut(entity.index() / 64) {
            Some(word) => word,
            None => self.grow_to(entity.index() / 64),
        };
        std::mem::replace(word, *word | bit(entity)) & bit(entity) == 0
    }

    pub fn remove(&mut self, entity: E) {
        if let Some(word) = self.words.get_mut(entity.index() / 64) {
            *word &= !bit(entity);
        }
    }

    pub fn set(&mut self, entity: E, is_member: bool) {
        if is_member { _ = self.insert(entity) } else { self.remove(entity) }
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    #[cold]
    fn grow_to(&mut self, index: usize) -> &mut u64 {
        self.words.resize(2 * index + 1, 0);
        &mut self.words[index]
    }
}

impl<E: EntityRef> Extend<E> for EntitySet<E> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, entities: I) {
        entities.into_iter().for_each(|entity| _ = self.insert(entity));
    }
}

fn bit(entity: impl EntityRef) -> u64 {
    1 << (entity.index() % 64)
}
