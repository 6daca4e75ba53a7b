//! What a program needs to show terminals inside a person's own: [`Screen`] takes that over and
//! gives it back, [`Pane`] draws a frame, and [`Event`] is what the person does. Knows no product.

mod event;
mod pane;
mod screen;

pub use event::Event;
pub use pane::Pane;
pub use screen::Screen;
