//! Makes glibc's allocator return the memory that a flood of output took. Other allocators are left
//! as they are.

#![cfg_attr(
    all(target_os = "linux", target_env = "gnu"),
    expect(unsafe_code, reason = "the allocator's settings have no safe interface")
)]

/// Keeps large buffers in mappings of their own, which go back to the system when they are freed.
/// By default glibc raises its threshold for that after the first one. Later buffers then come from
/// each thread's heap, where they stay resident.
pub fn map_large_buffers() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const DEFAULT_THRESHOLD: libc::c_int = 128 << 10;
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: this only changes where later allocations are placed.
        ONCE.call_once(|| _ = unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, DEFAULT_THRESHOLD) });
    }
}

/// Returns the free pages inside the heaps to the system.
pub fn release_free_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this touches only free memory, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
