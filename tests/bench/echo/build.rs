fn main() {
    specsmith_build::generate("echo.yaml");
}
