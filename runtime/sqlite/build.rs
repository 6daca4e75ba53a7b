//! Compiles SQLite3 Multiple Ciphers, which is SQLite with page encryption. Unlike SQLCipher, it
//! needs no OpenSSL to build or to load.

const DEFINES: &[(&str, &str)] = &[
    // ChaCha20-Poly1305 is the only cipher that is used.
    ("HAVE_CIPHER_AEGIS", "0"),
    ("HAVE_CIPHER_AES_128_CBC", "0"),
    ("HAVE_CIPHER_AES_256_CBC", "0"),
    ("HAVE_CIPHER_ASCON128", "0"),
    ("HAVE_CIPHER_RC4", "0"),
    ("HAVE_CIPHER_SQLCIPHER", "0"),
    // A commit need not wait for the file's modification time to reach the disk.
    ("HAVE_FDATASYNC", "1"),
    ("HAVE_ISNAN", "1"),
    ("HAVE_LOCALTIME_R", "1"),
    ("HAVE_USLEEP", "1"),
    ("SQLITE_DEFAULT_FOREIGN_KEYS", "1"),
    // Counting memory would make every allocation take a lock that all threads share.
    ("SQLITE_DEFAULT_MEMSTATUS", "0"),
    ("SQLITE_ENABLE_API_ARMOR", "1"),
    ("SQLITE_OMIT_LOAD_EXTENSION", "1"),
    ("SQLITE_TEMP_STORE", "1"),
    ("SQLITE_THREADSAFE", "1"),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let mut build = cc::Build::new();
    for (name, value) in DEFINES {
        build.define(name, *value);
    }
    build
        .file(sqlite3mc_src::source_dir().join(sqlite3mc_src::SOURCE_FILE))
        .warnings(false)
        // rusqlite, which calls it, comes later on the linker's command line.
        .link_lib_modifier("+whole-archive")
        .compile("sqlite3mc");
}
