//! `KCCEnvironmentProcessor`.

super::stock_class! {
    ns_kcc::environment_table => Environment;
    /// Makes a [KCC] walk, fall and jump.
    ///
    /// In [code]prepare_data[/code] it sets the base speed and runs six nested stages, in which other processors change the result. Only the first environment runs: put a second one in a zone to make ice or water.
    KCCEnvironmentProcessor
}
