//! Things that are kept for later calls, within bounds.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Whoever takes one out has it alone. Those that were put in longest ago make room.
pub struct Pool<K, V> {
    /// Each with its bytes.
    kept: Mutex<VecDeque<(K, V, u64)>>,
    most_items: usize,
    most_bytes: u64,
}

impl<K: PartialEq, V> Pool<K, V> {
    pub fn new(most_items: usize, most_bytes: u64) -> Self {
        Self { kept: Mutex::default(), most_items, most_bytes }
    }

    pub fn take(&self, key: &K) -> Option<V> {
        let mut kept = self.lock();
        let at = kept.iter().rposition(|(own, ..)| own == key)?;
        kept.remove(at).map(|(_, value, _)| value)
    }

    pub fn put(&self, key: K, value: V, bytes: u64) {
        if bytes <= self.most_bytes {
            let mut kept = self.lock();
            kept.push_back((key, value, bytes));
            while kept.len() > self.most_items
                || kept.iter().map(|item| item.2).sum::<u64>() > self.most_bytes
            {
                kept.pop_front();
            }
        }
    }

    pub fn clear(&self) {
        self.lock().clear();
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(K, V, u64)>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_make_room_by_count_and_by_bytes() {
        let pool = Pool::new(3, 100);
        (0..4).for_each(|key| pool.put(key, key, 10));
        pool.put(4, 4, 101);
        assert_eq!([0, 1, 1, 4].map(|key| pool.take(&key)), [None, Some(1), None, None]);
        pool.put(5, 5, 90);
        assert_eq!([2, 3, 5].map(|key| pool.take(&key)), [None, Some(3), Some(5)]);
    }
}
