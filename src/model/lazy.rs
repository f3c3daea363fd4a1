//! A part of the ledger that stays as the cache has it until someone looks.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;
use std::{fmt, io};

use borsh::{BorshDeserialize, BorshSerialize};

/// Behaves as a `T`. Most commands look into one task of thousands, and decoding the rest would be
/// most of their work.
#[derive(Clone, Default)]
pub struct Lazy<T> {
    /// Empty if the value is the default, or has been changed.
    packed: Box<[u8]>,
    value: OnceLock<T>,
}

impl<T: Default + PartialEq> Lazy<T> {
    /// Unpacks nothing.
    pub fn is_empty(&self) -> bool {
        self.packed.is_empty() && self.value.get().is_none_or(|value| *value == T::default())
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Self { packed: Box::default(), value: value.into() }
    }
}

impl<T: BorshDeserialize + Default> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get_or_init(|| match &*self.packed {
            [] => T::default(),
            // This build packed them, and the cache's checksum has vouched for them.
            packed => borsh::from_slice(packed).unwrap_or_default(),
        })
    }
}

impl<T: BorshDeserialize + Default> DerefMut for Lazy<T> {
    fn deref_mut(&mut self) -> &mut T {
        let _unpacked: &T = self;
        self.packed = Box::default();
        self.value.get_mut().expect("it has just been unpacked")
    }
}

impl<T: BorshDeserialize + Default + IntoIterator> IntoIterator for Lazy<T> {
    type Item = T::Item;
    type IntoIter = T::IntoIter;

    fn into_iter(mut self) -> T::IntoIter {
        std::mem::take(&mut *self).into_iter()
    }
}

impl<'a, T: BorshDeserialize + Default> IntoIterator for &'a Lazy<T>
where
    &'a T: IntoIterator,
{
    type Item = <&'a T as IntoIterator>::Item;
    type IntoIter = <&'a T as IntoIterator>::IntoIter;

    fn into_iter(self) -> Self::IntoIter {
        self.deref().into_iter()
    }
}

impl<T: BorshDeserialize + Default + PartialEq> PartialEq for Lazy<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: BorshDeserialize + Default + fmt::Debug> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

/// Equal values give equal bytes, whether or not they were unpacked.
impl<T: BorshSerialize + Default + PartialEq> BorshSerialize for Lazy<T> {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        match self.value.get().filter(|_| self.packed.is_empty() && !self.is_empty()) {
            Some(changed) => borsh::to_vec(changed)?.serialize(writer),
            None => self.packed.serialize(writer),
        }
    }
}

impl<T> BorshDeserialize for Lazy<T> {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        Ok(Self { packed: Box::deserialize_reader(reader)?, value: OnceLock::new() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(value: &Lazy<Vec<u32>>) -> Lazy<Vec<u32>> {
        borsh::from_slice(&borsh::to_vec(value).unwrap()).unwrap()
    }

    #[test]
    fn a_change_after_unpacking_is_stored() {
        let mut numbers = stored(&stored(&vec![1].into()));
        numbers.push(2);
        assert_eq!(*stored(&numbers), [1, 2]);
        numbers.clear();
        assert!(stored(&numbers).is_empty());
    }

    #[test]
    fn the_bytes_do_not_tell_whether_it_was_looked_at() {
        for value in [vec![], vec![7]].map(Lazy::from) {
            let (untouched, mut touched) = (stored(&value), stored(&value));
            touched.reverse();
            let bytes = [value, untouched, touched].map(|it| borsh::to_vec(&it).unwrap());
            assert!(bytes[0] == bytes[1] && bytes[1] == bytes[2]);
        }
    }
}
