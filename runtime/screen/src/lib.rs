//! What a program needs to show terminals inside a person's own: [`Screen`] takes that over and
//! gives it back, [`Pane`] draws a frame, and [`Event`] is what the person does. It is product-neutral.

mod canvas;
mod cells;
mod event;
mod links;
mod pane;
mod screen;
mod selection;

pub use canvas::Canvas;
pub use event::Event;
pub use links::Links;
pub use pane::Pane;
pub use screen::Screen;
pub use selection::Selection;
