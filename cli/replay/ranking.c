#include "replay/ranking.h"

static bool precedes(const struct rank *a, const struct rank *b)
{
    if (a->score != b->score)
        return a->score > b->score;
    return a->order != b->order ? a->order < b->order : strcmp(a->key, b->key) < 0;
}

void ranking_offer(struct ranking *ranking, struct text key, long long score, long long order,
                   long long figure)
{
    struct rank *ranks = ranking->ranks;
    if (score == 0 || (ranking->count == RANKING_SIZE && score < ranks[RANKING_SIZE - 1].score))
        return;
    struct rank rank = {.score = score, .order = order, .figure = figure};
    ration_escape(key.at, key.len, rank.key, sizeof rank.key);
    size_t place = ranking->count;
    for (; place > 0 && precedes(&rank, &ranks[place - 1]); place--)
        ranks[place] = ranks[place - 1];
    ranks[place] = rank;
    ranking->count += ranking->count < RANKING_SIZE;
}
