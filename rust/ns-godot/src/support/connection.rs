//! Listening to a signal for as long as a value lives.

use godot::prelude::*;

/// A connection to a signal, which ends when this value is dropped.
///
/// Any thread may emit the signal. The connection does not keep the emitting object alive.
pub struct SignalConnection {
    /// The object that emits the signal.
    pub object: InstanceId,
    signal: &'static str,
    callable: Callable,
}

impl SignalConnection {
    pub fn new(
        object: &Gd<Object>,
        signal: &'static str,
        listener: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let callable = Callable::from_sync_fn(signal, move |_| listener());
        object.clone().connect(signal, &callable);
        Self { object: object.instance_id(), signal, callable }
    }
}

impl Drop for SignalConnection {
    fn drop(&mut self) {
        if let Ok(mut object) = Gd::<Object>::try_from_instance_id(self.object) {
            object.disconnect(self.signal, &self.callable);
        }
    }
}
