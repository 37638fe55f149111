//! One task on each of many items, on rayon's pool.
//!
//! Each chain of rayon's iterators compiles to thousands of instructions of its own. Tasks that take far
//! longer than an indirect call share the one chain here.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// The results are in the order of the items.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], task: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    map_indices(items.len(), &|index| task(&items[index]))
}

/// Gives the error of the first item that fails, and starts on no later one once that is known.
pub fn try_map<'a, T: Sync, R: Send, E: Send>(
    items: &'a [T],
    task: impl Fn(&'a T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let first_failure = AtomicUsize::new(usize::MAX);
    let results = filter_map_indices(items.len(), &|index| {
        if index > first_failure.load(Ordering::Relaxed) {
            return None;
        }
        let result = task(&items[index]);
        if result.is_err() {
            first_failure.fetch_min(index, Ordering::Relaxed);
        }
        Some(result)
    });
    let mut values = Vec::new();
    for result in results {
        values.push(result?);
    }
    Ok(values)
}

/// The results are in the order of their items.
pub fn filter_map<'a, T: Sync, R: Send>(items: &'a [T], task: impl Fn(&'a T) -> Option<R> + Sync) -> Vec<R> {
    filter_map_indices(items.len(), &|index| task(&items[index]))
}

/// [`map`] on the numbers below `count`.
pub fn map_indices<R: Send>(count: usize, task: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
    filter_map_indices(count, &|index| Some(task(index)))
}

/// [`filter_map`] on the numbers below `count`.
pub fn filter_map_indices<R: Send>(count: usize, task: &(dyn Fn(usize) -> Option<R> + Sync)) -> Vec<R> {
    let mut slots = Vec::new();
    for _ in 0..count {
        slots.push(None);
    }
    let slots = Mutex::new(slots);
    for_each_index(count, &|index| {
        let result = task(index);
        slots.lock().unwrap_or_else(PoisonError::into_inner)[index] = result;
    });
    let mut results = Vec::new();
    for slot in &mut slots.into_inner().unwrap_or_else(PoisonError::into_inner) {
        if let Some(result) = slot.take() {
            results.push(result);
        }
    }
    results
}

/// Tasks differ widely in length, so each is a job of its own that any idle thread can take.
fn for_each_index(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(task);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_and_the_first_error_follow_the_order_of_the_items() {
        let items: Vec<usize> = (0..500).collect();
        assert_eq!(map(&items, |&item| item), items);
        assert_eq!(filter_map(&items, |&item| (item % 200 == 0).then_some(item)), [0, 200, 400]);
        assert_eq!(try_map(&items, |&item| if item % 100 == 99 { Err(item) } else { Ok(()) }), Err(99));
    }
}
