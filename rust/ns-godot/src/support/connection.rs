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
    /// `listener` is given the signal's arguments.
    pub fn new(
        object: &Gd<impl Inherits<Object>>,
        signal: &'static str,
        listener: impl Fn(&[&Variant]) + Send + Sync + 'static,
    ) -> Self {
        let callable = Callable::from_sync_fn(signal, listener);
        object.clone().upcast::<Object>().connect(signal, &callable);
        Self { object: object.instance_id(), signal, callable }
    }

    /// The object that emits the signal, unless it has been freed.
    pub fn emitter<T: GodotClass>(&self) -> Option<Gd<T>> {
        Gd::try_from_instance_id(self.object).ok()
    }
}

impl Drop for SignalConnection {
    fn drop(&mut self) {
        if let Some(mut object) = self.emitter::<Object>()
            && object.is_connected(self.signal, &self.callable)
        {
            object.disconnect(self.signal, &self.callable);
        }
    }
}
