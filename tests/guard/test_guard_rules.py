"""Each rule of the guard's matching, and each threshold from both sides. sketches.py explains the notation."""

from sketches import find_repeats, repeats, undoes


def test_a_precedent_belongs_to_its_file_under_any_name():
    assert repeats("p -a +b q", "p -a +b q")
    assert repeats("p -a +b q", "app.py>new.py: p -a +b q")
    assert not repeats("p -a +b q", "lib.py: p -a +b q")
    assert not repeats("p -a*2 +b*2 q", "p -a.1 +b.1 q | lib.py: p -a.2 +b.2 q")


def test_a_precedent_with_under_a_fifth_of_its_lines_there_is_not_compared():
    assert repeats("p -a +b q | lib.py: -s;*4 +t;*4", "p -a +b q")
    assert not repeats("p -a +b q | lib.py: -s;*5 +t;*4", "p -a +b q")


def test_only_the_sixty_likeliest_and_newest_precedents_are_compared():
    found = find_repeats("p -a*3 q", failures=["p -a*3 q"] + ["p -a*4 q"] * 60)
    assert {int(repeat.precedent.key) for repeat in found} == set(range(61)) - {1}


def test_the_weightiest_repeat_comes_first():
    found = find_repeats("p -a +b q | r -c*3 t", failures=["r -c*4 t", "p -a +b q"])
    assert [(repeat.precedent.key, repeat.weight) for repeat in found] == [("0", 3), ("1", 2)]


def test_a_short_line_weighs_less():
    assert find_repeats("p -a +s; q", failures=["p -a +s; q"])[0].weight == 1.4


def test_a_repeat_is_exact_if_no_other_code_changes():
    def is_exact(change):
        return find_repeats(change, failures=["p -a +b q | r +c t"])[0].exact

    assert is_exact("r +c t | p -a +b q")
    assert is_exact("p -a +b q | r +c t | +#~a~remark")
    assert not is_exact("p -a +b q | r +c t | +z")


def test_comments_count_only_against_the_same_comments():
    assert repeats("p -#~safe +#~unsafe q", "p -#~safe +#~unsafe q")
    assert repeats("p -a +b q", "p -a +b q | -#~only~wrapped +#~only +#~wrapped")


def test_the_line_named_is_the_first_that_differs():
    def line_of(change):
        return find_repeats(change, failures=[change])[0].line

    assert line_of("p -a +b*3 q") == 100
    assert line_of("p -k*2 -a +k*2 +#~remark +b +c q") == 103
    assert line_of("p -k*2 -a*9 +k*2 q") == 101
    assert line_of("p -a q") == 100
    assert line_of("@0 -a q") == 1


def test_three_quarters_of_the_lines_must_be_there():
    assert repeats("p -a*2 +b*2 q", "p -a*2 +b.1 q")
    assert not repeats("p -a*4 +b*3 q", "p -a*4 +b.1 q")


def test_lines_count_together_however_the_hunks_are_cut():
    assert repeats("p -a*2 +b*2 q", "p -a.1 +b.1 r | r -a.2 +b.2 q")


def test_one_file_of_several_counts_if_it_is_put_back_and_nothing_else_is_done():
    assert repeats("p -a +b q | lib.py: -c*2 +d*2", "p -a +b q")
    assert not repeats("p -a +b q | lib.py: -c*3 +d*2", "p -a +b q")
    assert not repeats("p -a +b q | lib.py: -c*2 +d*2", "p -a +b q | +z")
    assert not repeats("p -a +b q | -c*2 +d*2", "p -a +b q")
    assert not repeats("p +b*2 q | lib.py: +d*2", "p +b*2 q")
    assert not repeats("p -a*2 q | lib.py: -c*2", "p -a*2 q")


def test_more_than_half_of_the_lines_must_do_more_than_move():
    assert repeats("p -a*4 +b q", "p -a*4 +b q | lib.py: +a*2")
    assert not repeats("p -a*3 +b q", "p -a*3 +b q | lib.py: +a*2")
    assert not repeats("p -a +b*3 q", "p -a +b*3 q | lib.py: -b*2")


def test_a_short_line_that_turns_up_elsewhere_has_not_moved():
    assert repeats("p -s; q", "p -s; q | lib.py: +s;")
    assert repeats("p -s; q", "p -s; q | p +s; q")


def test_a_replacement_in_another_place_takes_three_lines():
    assert repeats("p -a*2 +b q", "u -a*2 +b v")
    assert not repeats("p -a +b +s;*2 q", "u -a +b +s;*2 v")


def test_a_replacement_counts_among_other_new_lines():
    assert repeats("p -a +b q", "p -a +b +z*9 q")


def test_an_addition_in_another_place_takes_three_lines():
    assert repeats("p +b*3 q", "u +b*3 +z*9 v")
    assert not repeats("p +b*2 +s;*2 q", "u +b*2 +s;*2 v")


def test_a_small_addition_must_be_most_of_its_edit():
    assert repeats("p +b*2 q", "p +b*2 +z q")
    assert not repeats("p +b*2 q", "p +b*2 +z +s; q")


def test_a_removal_must_be_most_of_its_edit():
    assert repeats("p -a*3 q", "p -a*3 -z*2 q")
    assert not repeats("p -a*4 q", "p -a*4 -z*3 q")


def test_a_removal_in_another_place_takes_one_distinctive_line():
    assert repeats("p -a q", "u -a v")
    assert not repeats("p -s;*2 q", "u -s;*2 v")
    assert repeats("p -s;*2 q", "p -s;*2 q")


def test_a_removal_that_takes_the_lines_on_both_sides_is_of_something_larger():
    assert not repeats("o p -a*4 q r", "o -p -a*4 -q r")
    assert repeats("p -a*4 q", "o -p -a*4 q")
    assert repeats("p -a*4 q", "o -p -a*4 -q +z r")
    assert repeats("p -a*4", "o -p -a*4")
    assert repeats("p -p -a -q q", "p -p -a -q q")
    assert repeats("p -a*4 q | r -b*4 t", "o -p -a*4 -q u | r -b*4 t")


def test_a_removal_too_large_to_store_whole_is_known_by_where_it_starts():
    assert repeats("o p -a*400 q", "u p -a*400 v")
    assert not repeats("p -a*400 q", "u -a*400 q")
    assert not repeats("p -a*199 q", "p -a*400 q")
    assert repeats("p -a*150 q | r -b*150 t", "u -a*150 q | r -b*300 t")


def test_an_edit_that_shares_only_a_short_line_counts_if_that_is_all_or_the_place_is_the_same():
    assert not repeats("p -a*2 q | r -s;*2 t", "p -a*2 q | u -s;.1 v")
    assert repeats("p -a*2 q | r -s;*2 t", "p -a*2 q | r -s;.1 t")
    assert repeats("p -a q | r -s; t", "p -a q | u -s; v")
    assert repeats("p -a*2 q | r -b*2 t", "p -a*2 q | u -b.1 v")


def test_the_place_is_the_same_with_one_distinctive_neighbour_or_with_all_of_them():
    assert repeats("p -a +b q", "u -a +b q")
    assert repeats("p -a +b q", "p -a +b v")
    assert repeats("p -a +b q", "u -p -a +b v")
    assert repeats("s; -a +b", "s; -a +b")
    assert not repeats("s;*2 -a +b q", "s;*2 -a +b v")
    assert repeats("p +a q | r +b t", "p +a q | u +b v")


def test_an_edit_of_a_whole_file_is_in_the_same_place_only_as_another():
    assert repeats("-a +b", "-a +b")
    assert not repeats("-a +b", "p -a +b q")


def test_a_statement_is_known_however_it_is_wrapped():
    one_line, wrapped = "p +call(long_argument,~next_argument) q", "p +call( +long_argument, +next_argument, +) q"
    assert repeats(one_line, wrapped)
    assert repeats(wrapped, one_line)
    assert repeats(one_line.replace("+", "-"), wrapped.replace("+", "-"))
    assert repeats(wrapped.replace("+", "-"), one_line.replace("+", "-"))


def test_wrapped_statements_that_differ_are_compared_by_their_lines():
    assert repeats("p +call( +a*5 +) q", "p +call( +a*4 +z +) q")


def test_an_edit_inside_a_wrapped_statement_is_known_in_both_forms():
    inside = "p call( alpha, -beta, +gamma, ) q"
    assert repeats("p -call(alpha,~beta) +call(alpha,~gamma) q", inside)
    assert repeats(inside, inside)


def test_a_wrapped_statement_is_compared_by_its_lines_unless_both_its_forms_are_known():
    inside = "p call( alpha, -beta, +gamma, ) q"
    for one_form in ("-call(alpha,~beta)", "+call(alpha,~gamma)"):
        assert repeats(f"p {one_form} -beta, +gamma, -a*3 q", f"{inside} | p -a*3 q")


def test_a_swap_is_known_whichever_line_the_diff_calls_moved():
    assert repeats("p -a b | b +a q", "p +b a | a -b q")
    assert repeats("o p -a b q r | b +a q t", "u p +b a | a -b q v")


def test_an_order_takes_three_quarters_of_the_new_neighbours():
    assert repeats("p -a -b -c +c +b +a q", "p -a -b -c +c +b +a v")
    assert not repeats("p -a -b +b +a q", "p -a -b +b +a v")


def test_neighbours_that_were_there_before_are_no_part_of_an_order():
    assert not repeats("p -a -k*20 +k*20 +a q", "u -k*20 -a +a +k*20 v")
    assert repeats("p -k -a +k +b q", "u -k -a +k +b q")
    assert repeats("p -a -k +b +k q", "p -a -k +b +k v")


def test_moved_lines_that_make_no_new_neighbours_leave_it_to_the_other_lines():
    assert repeats("-m -a*4 +m", "-m -a*4 +m")


def test_an_order_must_be_most_of_its_edits():
    swap = "p -a -b +b +a q"
    assert repeats(swap, "p -a -b -q +b +a +q +z r | u +y*9 v")
    assert not repeats(swap, "p -a -b -q +b +a +q +z*2 r")


def test_an_order_counts_only_in_its_own_file():
    assert not repeats("p -a -b +b +a q", "p -a -b +c q | lib.py: p -a -b +b +a q")


def test_order_counts_only_for_a_precedent_that_moved_lines():
    assert repeats("p -m -a*4 +b +m q", "p -m -z +b +m q")
    assert not repeats("p -a*3 +b q", "p -z +b q")


def test_a_precedent_that_mostly_moved_lines_is_known_only_by_their_order():
    assert repeats("p -m*2 -a*3 +b*2 +m*2 q", "u -m*2 -a*3 +m*2 +b*2 v")
    assert not repeats("p -m*2 -a*2 +b*2 +m*2 q", "u -m*2 -a*2 +m*2 +b*2 v")


def test_forty_lines_are_known_in_any_order():
    assert repeats("p -m*20 -a*39 +b +m*20 q", "u -m*20 -a*39 +m*20 +b v")
    assert not repeats("p -m*20 -a*38 +b +m*20 q", "u -m*20 -a*38 +m*20 +b v")


def test_a_retouched_neighbour_is_no_part_of_a_removal():
    assert repeats("p -a q", "p -a -one.two.six.ten +one.two.six.new q")
    assert not repeats("p -a q", "p -a -one.two.six +one.two.new q")
    assert not repeats("p -a q", "p -a -b +c q")
    assert not repeats("p -a q", "p -a -one.x -one.y +one.z q")


def test_lines_are_taken_for_retouched_only_in_an_edit_of_eight():
    assert repeats("p -a q", "p -a -one.x +one.y +z*5 q")
    assert not repeats("p -a q", "p -a -one.x +one.y +z*6 q")


def test_lines_that_are_only_reformatted_lend_no_words():
    assert repeats("p -one.a q", "p -one.a -one.k +one.k q")
    assert repeats("p -one.two.a q", "p -one.two.a q | -one.two.k -y +one.two.k +z")


def test_a_line_that_is_rewritten_in_place_is_not_removed():
    assert not repeats("p -one.two q", "p -one.two +one.two.x q")
    assert not repeats("p -one.two.six q", "p -one.two.six +one.x q")
    assert repeats("p -one.two.six.ten q", "p -one.two.six.ten +one.red.tan q")


def test_keywords_and_short_names_are_no_sign_of_a_rewrite():
    assert repeats("p -self.ab.x q", "p -self.ab.x +self.ab.y q")


def test_a_rewrite_within_twelve_lines_takes_half_of_the_words():
    four, seven = "p -one.two.six.ten q", "p -one.two.six.ten.red.tan.sky q"
    assert not repeats(four, f"{four} | @112 +one.two")
    assert not repeats(four, f"{four} | @88 +one.two")
    assert repeats(four, f"{four} | @113 +one.two")
    assert repeats(four, f"{four} | @87 +one.two")
    assert repeats(four, f"{four} | lib.py: @100 +one.two")
    assert repeats(seven, f"{seven} | @112 +one.two.six")


def test_a_rewrite_further_away_takes_most_of_the_words_and_at_least_two():
    assert not repeats("p -one.two.six.ten q", "p -one.two.six.ten q | +one.two.six")
    assert repeats("p -one.two.six q", "p -one.two.six q | +one.two.red")
    assert repeats("p -one q", "p -one q | +one.x")


def test_an_import_goes_with_other_code_of_its_file_or_from_other_files_too():
    alone = "p -~~import~json -~ q"
    assert repeats(alone, alone)
    assert not repeats(alone, f"{alone} | -z")
    assert not repeats(alone, f"{alone} | lib.py: -import~json")
    assert repeats(alone, f"{alone} | +z")
    assert repeats(alone, f"{alone} | lib.py: -z")
    assert repeats("p -import~json -a q", "p -import~json -a q | -z")


def test_a_line_goes_with_a_name_of_six_letters_that_is_leaving_the_code():
    assert not repeats("p -socket.a q", "p -socket.a q | -socket.z")
    assert repeats("p -timer.a q", "p -timer.a q | -timer.z")
    assert repeats("p -socket.a q", "p -socket.a q | -stream.z")


def test_a_name_that_is_still_in_sight_is_not_leaving():
    for other in ("socket.k -socket.z", "-socket.z socket.k", "-socket.z +socket.k", "@@socket -socket.z"):
        assert repeats("p -socket.a q", f"p -socket.a q | {other}")
    assert repeats("socket.k -socket.a q", "socket.k -socket.a q | -socket.z")


def test_a_fix_may_go_with_its_file():
    assert undoes("+a*50", "-a*50")
    assert not undoes("+a*50", "app.py>: -a*50")


def test_a_fix_may_go_with_three_times_its_lines_and_eight_more():
    assert undoes("p +a q", "p -a q | @110 -z*10")
    assert not undoes("p +a q", "p -a q | @110 -z*11")
    assert undoes("p +a*5 q", "p -a*5 q | @110 -z*18")
    assert not undoes("p +a*5 q", "p -a*5 q | @110 -z*19")


def test_only_code_within_forty_lines_is_taken_apart_with_a_fix():
    assert not undoes("p +a q | r +b t", "p -a q | r -b t | @140 -z*20")
    assert undoes("p +a q | r +b t", "p -a q | r -b t | @141 -z*20")


def test_forty_lines_of_a_fix_do_not_go_in_passing():
    assert undoes("p +a*40 q", "p -a*40 q | @110 -z*200")
    assert not undoes("p +a*39 q", "p -a*39 q | @110 -z*200")


def test_a_failure_is_repeated_whatever_else_goes():
    assert repeats("p -a q", "p -a q | @110 -z*200")
    assert repeats("-a*50", "app.py>: -a*50")


def test_a_fix_may_go_with_a_name_that_four_other_edits_drop():
    fix, undoing = "p -b +timer.a q", "p -timer.a +b q"
    assert not undoes(fix, undoing + " | -timer.y +z" * 4)
    assert undoes(fix, undoing + " | -timer.y +z" * 3)
    assert undoes(fix, undoing + " | -timer.y +timer.z" * 4)
    assert undoes(fix, undoing + " | -clock.y +z" * 4)
    assert undoes("p -timer.b +timer.a q", "p -timer.a +timer.b q" + " | -timer.y +z" * 4)


def test_a_sweep_excuses_a_plain_deletion_only_if_the_name_goes_altogether():
    sweep, partial_sweep = " | -timer.y +z" * 4, " | timer.k -timer.y +z" * 4
    assert not undoes("p +timer.a q", "p -timer.a q" + sweep)
    assert undoes("p +timer.a q", "p -timer.a q" + partial_sweep)
    assert undoes("timer.k +timer.a q", "timer.k -timer.a q" + sweep)
    assert not undoes("p -b +timer.a q", "p -timer.a +b q" + partial_sweep)
    assert undoes("p -b +timer.a q | r +c t", "p -timer.a +b q | r -c t" + partial_sweep)


def test_a_very_long_edit_is_read_to_its_end():
    assert repeats("p +b*3 q", "u +z*2000 +b*3 v")
