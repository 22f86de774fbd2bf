extends NsTest

const Listing := preload("res://support/api_listing.gd")
const ADVICE := "If that is meant, run `cargo xtask api`"


func test_the_api_is_as_listed():
	var listed := FileAccess.get_file_as_string(Listing.path())
	var actual := Listing.text()
	check_eq(Listing.missing(listed, actual), [], "gone or changed, which breaks games. " + ADVICE)
	check_eq(Listing.missing(actual, listed), [], "new, and promised for good. " + ADVICE)


func test_a_renamed_argument_is_a_difference():
	var actual := Listing.text()
	var changed := actual.replace("can_fit_at(position:", "can_fit_at(place:")
	check_eq(Listing.missing(actual, changed), ["KCC: func can_fit_at(position: Vector3) -> bool"])


func test_names_keep_to_one_style():
	var word := "[a-z][a-z0-9]*(_[a-z0-9]+)*"
	var style := RegEx.create_from_string(
		r"^(#|class (Ns|KCC)\w* |\t(const [A-Z_]+ |(var|signal) %s[:(]|func _?%s\())" % [word, word]
	)
	for line in Listing.text().split("\n", false):
		check(style.search(line), line)


func test_each_choice_of_a_setting_has_a_constant():
	# These take the constants of Vector3 and of the component.
	var borrowing := ["axis", "default_state"]
	for kind in Api.classes():
		var constants := Array(ClassDB.class_get_integer_constant_list(kind, true))
		for row in Api.settings(kind):
			if row.hint != PROPERTY_HINT_ENUM or row.name in borrowing:
				continue
			var choices: PackedStringArray = row.hint_string.to_upper().replace(" ", "_").split(",")
			for index in choices.size():
				var names_it := func(title):
					var value := ClassDB.class_get_integer_constant(kind, title)
					return title.ends_with("_" + choices[index]) and value == index
				check(constants.any(names_it), "%s.%s: %s" % [kind, row.name, choices[index]])


func test_only_what_a_script_overrides_starts_with_an_underscore():
	for kind in Api.classes():
		for row in ClassDB.class_get_method_list(kind, true):
			var is_virtual: bool = row.flags & METHOD_FLAG_VIRTUAL
			check_eq(row.name.begins_with("_"), is_virtual, "%s.%s" % [kind, row.name])
