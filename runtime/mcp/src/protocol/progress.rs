//! A call's progress notifications. They must grow, and stop at its end or its cancellation.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Outlet;
use crate::Context;

/// Reports stop when this is dropped, even if the handler has kept its context.
pub struct Reporting<O>(Arc<Mutex<Option<Listener<O>>>>);

struct Listener<O> {
    outlet: O,
    reached: f64,
}

impl<O: Outlet> Reporting<O> {
    pub fn start(context: &mut Context, token: Value, outlet: O) -> Self {
        let listener = Arc::new(Mutex::new(Some(Listener { outlet, reached: f64::MIN })));
        let (shared, call) = (listener.clone(), context.clone());
        context.progress = Some(Arc::new(move |done, total, message| {
            if let Some(Listener { outlet, reached }) = &mut *shared.lock()
                && done.is_finite()
                && done > *reached
                && !call.is_cancelled()
            {
                *reached = done;
                outlet.notify(notification(&token, done, total, message));
            }
        }));
        Self(listener)
    }
}

impl<O> Drop for Reporting<O> {
    fn drop(&mut self) {
        self.0.lock().take();
    }
}

fn notification(token: &Value, done: f64, total: Option<f64>, message: &str) -> String {
    let mut params = json!({"progressToken": token, "progress": done});
    if let Some(total) = total.filter(|total| total.is_finite()) {
        params["total"] = total.into();
    }
    if !message.is_empty() {
        params["message"] = crate::secret::masked(message).into();
    }
    json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}).to_string()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::Via;
    use crate::context::Delivery;

    impl Outlet for mpsc::Sender<Value> {
        fn deliver(&self, message: String, _code: Option<i32>, _: Delivery) {
            self.notify(message);
        }

        fn notify(&self, message: String) {
            self.send(message.parse().unwrap()).unwrap();
        }
    }

    #[test]
    fn progress_only_grows_and_stops_with_its_call() {
        for is_cancelled in [true, false] {
            let (mut context, (outlet, heard)) = (Context::new(Via::Mcp), mpsc::channel::<Value>());
            let reporting = Reporting::start(&mut context, "p".into(), outlet);
            for done in [0.0, 0.0, 2.0, 1.0, f64::NAN, f64::INFINITY, 3.0] {
                context.progress(done, None, "");
            }
            if is_cancelled {
                context.cancel()
            } else {
                drop(reporting)
            }
            context.progress(4.0, None, "");
            let heard: Vec<_> =
                heard.try_iter().map(|mut one| one["params"]["progress"].take()).collect();
            assert_eq!(heard, [0.0, 2.0, 3.0]);
        }
    }
}
