fn main() {
    specsmith_build::generate("echo.yaml");
    specsmith_build::optimize_startup();
}
