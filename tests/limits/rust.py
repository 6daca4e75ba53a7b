"""Limits that a Rust test goes past. Each test is run again here, under the caps."""

import json
import subprocess
from functools import cache
from pathlib import Path

from load.runner import Check
from load.sandbox import MIB, Sandbox, capped

from .rows import covers, says

# For each process. These are debug builds, and some hold a client and a relay together.
MEMORY = 512 * MIB
TESTS = {
    "subscriptions_are_bounded": ["Subscriptions"],
    "a_listed_uri_reads_back_as_its_variables_without_the_notice": ["Values in one completion"],
    "an_expired_state_is_asked_again": ["Time to answer a question"],
    "aliases_work_until_they_explode": ["A spec's file"],
    "deep_yaml_is_refused": ["YAML nesting, in `initech.yaml` too"],
    "long_chains_of_types_are_refused_in_either_order": ["Types within types"],
    "types_that_multiply_are_refused": ["One schema, with its types written out"],
    "a_thousand_tools_load_and_a_thousand_problems_show_twenty": ["Problems shown for one file"],
    "a_page_does_not_grow_with_the_number_of_tools": ["Tools in the site's sidebar"],
    "a_silent_server_times_out": ["A server's tool list, for `import`"],
    "a_full_queue_refuses_at_once": ["Calls under way or queued"],
    "a_handler_that_blocks_is_cut_short_at_the_limit": ["Calls under way after SIGTERM or Ctrl-C"],
    "an_overlong_line_is_refused_in_bounded_memory": ["One message"],
    "calls_wait_while_replies_are_unread_or_many_run": [
        "Calls running at once over stdio",
        "Unread stdio output",
    ],
    "a_long_and_relative_home_works": ["A daemon's socket path"],
    "the_longest_path_works_and_a_longer_one_is_told": [
        "The path of any database, with links resolved"
    ],
    "a_server_that_never_answers_is_unreachable": [
        "A daemon's silence, checked every 5 s in a long call"
    ],
    "a_code_works_once_until_it_expires_or_is_crowded_out": ["A sign-in link"],
    "the_oldest_page_makes_room": ["Signed-in browsers"],
    "the_socket_admits_only_its_own_origin_with_a_token_in_time": ["A WebSocket's client"],
    "a_resize_reaches_the_program": ["Size"],
    "no_output_outgrows_the_memory_limit": ["Scrollback", "Colours in scrollback"],
    "the_largest_screen_stays_under_the_memory_limit": [
        "Cells with combining marks, on one screen"
    ],
    "an_unended_synchronized_update_is_shown": ["A synchronized update"],
    "only_repeats_within_one_synchronized_update_are_cut_short": [
        "Characters in one such update, with repeats (`CSI b`)"
    ],
    "a_line_that_would_be_cut_is_refused": [
        "A line sent to a program that reads whole lines, such as `cat`"
    ],
    "a_program_that_never_reads_blocks_nobody": ["A write that the program does not read"],
    "a_large_screen_and_a_long_list_are_cut": [
        "A reply",
        "A session's `command` or `cwd`, as listed",
    ],
    "a_file_that_is_too_large_or_not_utf8_is_refused": ["`initech.yaml`"],
    "a_full_queue_refuses_the_new_message_and_keeps_the_rest_in_order": ["An agent's queue"],
    "text_that_is_never_read_is_an_error_and_gets_no_submit_key": [
        "A message that the agent does not read or show"
    ],
    "text_that_stays_in_the_composer_is_not_called_delivered": [
        "A submitted message that it is not seen to take"
    ],
    "a_copy_is_whole_or_refused_and_cannot_be_read_back": ["Text copied with OSC 52"],
    "long_targets_are_refused_and_old_ones_forgotten": ["A link's target; links remembered"],
    "cells_past_the_limit_are_plain_text": ["Links in one pane"],
    "long_replies_are_cut_and_say_so": ["The text of a peek, or of a whole patrol"],
    "commands_manage_the_agents_with_completion_and_history": ["The TUI's `grid`"],
    "the_command_line_ignores_what_is_typed_or_pasted_past_its_end": ["The TUI's command line"],
    "a_full_log_forgets_its_oldest_lines": ["The TUI's `log`"],
    "keys_past_a_full_queue_are_not_sent_and_other_panes_take_theirs": [
        "Keys and pastes that wait for one pane"
    ],
    "the_claim_of_a_dead_holder_lapses_half_an_hour_after_its_last_save": [
        "A claim or a reservation"
    ],
    "a_wrong_code_burns_the_pairing": ["A pairing code"],
    "long_listings_are_cut_and_say_how_to_go_on": ["A reply's text"],
    "an_overlong_line_is_cut_but_can_be_searched_and_edited": ["One line of a file"],
    "an_image_comes_as_an_image_up_to_3_mib": ["An image: PNG, JPEG, GIF or WebP"],
    "a_long_backlog_comes_in_turns_with_a_count": ["News with one result"],
    "a_huge_list_of_rooms_is_cut_short": ["Rooms that `recover` tries from a relay's list"],
    "a_full_room_refuses_whole_saves_and_keeps_the_rest": [
        "A room's size; a member's rooms, with a token"
    ],
    "rooms_need_the_token_and_are_counted": ["A room's size; a member's rooms, with a token"],
    "a_door_over_its_rate_is_told_and_its_refused_saves_leave_nothing": [
        "Requests a second, with a token"
    ],
    "a_bad_request_is_refused": [
        "The time of a request or an entry",
        "An entry; a blob; a pairing message",
    ],
    "a_bundle_past_a_limit_stores_nothing": ["A bundle"],
    "an_honest_log_of_several_pages_arrives_whole": ["A page of the log"],
    "a_caller_gets_its_burst_and_then_its_rate": ["A burst, with a token"],
    "unread_replies_count_against_their_caller": [
        "A door's or an address's requests under way, with a token"
    ],
    "a_crowd_of_callers_shuts_out_addresses_until_it_leaves_and_never_a_door": [
        "Doors and addresses counted at once, with a token"
    ],
    "a_change_that_finds_the_line_full_races_without_a_place": ["Appends in one room's line"],
    "sqlite::only_blobs_unnamed_for_a_day_are_collected": ["A blob that no entry names"],
    "a_slot_carries_one_exchange_with_one_member": ["A pairing slot"],
    "a_sixth_pairing_from_one_address_is_told_to_wait": [
        "Open slots of an IPv4 address or an IPv6 /64"
    ],
    "a_silent_relay_is_given_up": ["Silence of all those addresses together"],
    "a_put_gives_up_on_a_relay_that_hangs_in_the_middle": [
        "An outage during a transfer, or within a minute after an upload"
    ],
}


@cache
def built_tests() -> list[tuple[str, str, Path]]:
    """Each test's binary, its full name and the folder that it runs in."""
    build = ["cargo", "test", "--workspace", "--tests", "--no-run", "--message-format=json"]
    messages = subprocess.run(build, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    found = []
    for message in map(json.loads, messages):
        binary = message.get("executable")
        if binary and message["profile"]["test"] and "proc-macro" not in message["target"]["kind"]:
            for line in subprocess.check_output([binary, "--list"], text=True).splitlines():
                name, folder = line.removesuffix(": test"), Path(message["manifest_path"]).parent
                found.append((binary, name, folder))
    return found


def check_of(test: str) -> Check:
    def check(_: Sandbox) -> None:
        named = [each for each in built_tests() if f"::{each[1]}".endswith(f"::{test}")]
        [(binary, name, folder)] = named
        words = capped(MEMORY, "timeout", "200", binary, name, "--exact")
        result = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr
        says(result.stdout, f"test {name} ... ok")

    check.__name__ = f"rust::{test}"
    return check


CHECKS = [covers(*rows)(check_of(test)) for test, rows in TESTS.items()]
