//! Doing a piece of work once, however many stacks ask for it at a time.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use anyhow::{Result, anyhow};
use tokio::sync::OnceCell;

type Slot<V> = Rc<OnceCell<Result<V, String>>>;

pub struct OncePerKey<K, V>(RefCell<BTreeMap<K, Slot<V>>>);

impl<K: Ord, V: Clone> OncePerKey<K, V> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub async fn get(&self, key: K, work: impl Future<Output = Result<V>>) -> Result<V> {
        let slot = self.0.borrow_mut().entry(key).or_default().clone();
        let done = slot.get_or_init(async || work.await.map_err(|error| format!("{error:#}"))).await;
        done.clone().map_err(|message| anyhow!(message))
    }
}
