"""The stages of `prepare`, in order."""

from mtprep.pipeline.draft import Run
from mtprep.pipeline.fates import rules_by_section
from mtprep.pipeline.stages.choose_tokenizer import (
    given_vocabulary,
    kept_vocabulary,
    word_splitters,
)
from mtprep.pipeline.stages.count_unknown import unknown_shares
from mtprep.pipeline.stages.encode import encode_pairs, encode_words
from mtprep.pipeline.stages.find_inputs import find_sections
from mtprep.pipeline.stages.judging.check_inputs import check_inputs
from mtprep.pipeline.stages.judging.clean import clean
from mtprep.pipeline.stages.judging.find_slips import find_slips, pairs_again
from mtprep.pipeline.stages.judging.hold_out import hold_out, valid_in_test
from mtprep.pipeline.stages.judging.keep_held_out import draw_of, earlier_draw
from mtprep.pipeline.stages.judging.mend import check_fixes, mend, pair_again
from mtprep.pipeline.stages.learn_vocabulary import learn_vocabulary
from mtprep.pipeline.stages.read import describe_inputs, read_shards
from mtprep.pipeline.stages.record import Job, Request, check_no_corpus, current, first_pair, record
from mtprep.pipeline.stages.share_sentences import number_sentences, store_once
from mtprep.pipeline.stages.split import Splitting, collect_words
from mtprep.sources.monolingual import MONOLINGUAL
from mtprep.store.manifest import Findings, Manifest
from mtprep.store.replacing import Folder, save_vocabulary
from mtprep.workers import Workers


def run_stages(job: Job, folder: Folder, workers: Workers) -> Manifest:
    recipe, options = job.recipe, job.recipe.options
    given = given_vocabulary(recipe)
    sections = find_sections(recipe)
    rules = rules_by_section(recipe, sections)
    check_fixes(sections)
    parts = [part for section in sections for part in section.parts]
    request = Request(job, sections, describe_inputs(parts, workers), given)
    if manifest := current(folder, request):
        return manifest
    if not job.with_pairs:
        check_no_corpus(folder)
    old = None if job.overwrite else folder.manifest
    earlier = earlier_draw(folder.path, old, options) or draw_of(recipe)
    kept = None if given else kept_vocabulary(recipe, folder.path, old)
    splitters = word_splitters(options, given or kept)  # a missing one is reported before any work

    run = Run(folder.new_draft(), recipe, sections, workers)
    splitting = Splitting(run)
    shards = read_shards(run, request.inputs, splitting.offer if workers.local else None)
    if not all(part.fingerprint for part in parts) and (manifest := current(folder, request)):
        return manifest  # a frame or a generator is known only once it is read
    fixed = mend(run, shards, splitting)
    check_inputs(run, shards, request.inputs, splitters)
    if job.with_pairs:
        final = (own for own in shards if own.is_stored and not pairs_again(sections[own.section]))
        folder.seal([shard.text_path for shard in final])
    splitting.split(shards)
    slips = find_slips(run, shards, request.inputs, rules)
    fixed |= pair_again(run, slips.shifted)
    collect_words(run, shards)
    lines = number_sentences(run, shards)
    fates = clean(run, shards, rules, slips.in_train, lines, request.inputs)
    hold_out(run, fates, earlier, lines)

    monolingual = [shard for shard in shards if shard.split == MONOLINGUAL]
    vocabulary, lacking = learn_vocabulary(run, fates, monolingual, given or kept, splitters)
    folder.check_vocabulary(vocabulary, job.overwrite, reused=bool(options.vocab or kept))
    save_vocabulary(run.draft, vocabulary)
    findings = Findings(slips=slips.found, words=lacking, vocab_sizes=vocabulary.sizes)
    findings["valid_in_test"], findings["fixed"] = valid_in_test(fates), fixed
    if job.with_pairs:
        if not (splitters or options.template):  # a word list has its words' ids already
            encode_words(run, vocabulary)
        findings["over_max_len"] = encode_pairs(run, fates, vocabulary)
        findings["unknown"] = unknown_shares(run, fates, vocabulary, given is not None)
        fates.check_shares()
        if recipe.has_target_tags:
            store_once(run, fates.shards)
    findings["example"], findings["example_languages"] = first_pair(fates)
    findings["kept_held_out"], findings["kept_vocabulary"] = earlier is not None, kept is not None
    return record(folder, run, request, vocabulary, fates, findings)
