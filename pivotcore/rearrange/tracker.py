"""Following an unknown object through a student's own clouds.

The model is the first cloud, with a guess at the sides that it does not show. Later clouds are aligned to it, and add
the sides that they show.
"""

import numpy as np

from pivotcore.rearrange.alignment import DOUBT, SURFEL_ROWS, Models, likest, moved_surfels, register, surfels_of
from pivotcore.rearrange.convex import Singles
from pivotcore.rearrange.interfaces import Sight
from pivotcore.rearrange.poses import angle_between_rad, inverse, moved, sizes, transposed, turn_about
from pivotcore.trials.interfaces import Floats, Rows

CAPACITY, FIRST_SURFELS, STEP_SURFELS, SEARCH_SURFELS, FEWEST_POINTS = 1280, 320, 128, 48, 20
GUESS_DOUBT_M2, NEW_SURFACE_M2 = 0.005**2, 0.008**2
ITERATIONS = 8
# A fit under this share of the usual one, or a turn this quick, starts a search: the object may have toppled.
SURE_SHARE, QUICK_RAD = 0.88, 0.2
GOOD_FIT = 0.85  # about that of a right pose, with the default noise
TOPPLES_RAD, SPINS_RAD = (0.4, 0.8, 1.2, -0.5), (-0.5, 0.5)
FIT_PER_RAD = 0.15  # what a hypothesis must gain, for each radian that it turns further
CALM_RAD = 0.5  # of turn in a step; only then is a cloud added
_WAYS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 8])


def middles_m(points_m: Singles) -> Floats:
    """Of objects on the table, from points with a row per axis."""
    along_m = _WAYS @ points_m[:, :2]
    level_m = (along_m.min(axis=2) + along_m.max(axis=2)) @ _WAYS / len(_WAYS)
    return np.column_stack([level_m, points_m[:, 2].max(axis=1) / 2])


def _lying_axes(seen: Singles, centres_m: Floats) -> Floats:
    """The axis that each object is most nearly round about, if it is one that lies. A surface of revolution has no
    normal with a moment about its axis."""
    moments_m = np.cross(seen[:, :3] - centres_m[..., None], seen[:, 3:DOUBT], axis=1)[:, :2]
    level = np.linalg.eigh(moments_m @ transposed(moments_m))[1][:, :, 0]
    return np.column_stack([level, np.zeros(len(level))])


class Tracker:
    def __init__(self, count: int) -> None:
        # Models and their centres stay where the object first lay.
        self.models = Models(np.zeros((count, SURFEL_ROWS, CAPACITY), np.float32), np.zeros(count, np.intp))
        self.centres_m, self.lying_axes = np.zeros((2, count, 3))
        self.motion, self.motion_before = np.tile(np.eye(4), (2, count, 1, 1))  # since then; now, and a step ago
        self.fit, self._usual_fit = np.zeros((2, count))

    def follow(self, sight: Sight, rows: Rows) -> None:
        def surfels(own: Rows, wanted: int) -> Singles:
            points_m, cameras_m = (np.asarray(of[own], np.float32) for of in (sight.points_m, sight.cameras_m))
            return surfels_of(points_m, cameras_m, sight.counts[own], wanted)

        motion, self.fit[rows] = (self.motion if sight.known_motion is None else sight.known_motion).copy(), 0
        rows = rows[sight.counts[rows] >= FEWEST_POINTS]
        new, old = rows[self.models.sizes[rows] == 0], rows[self.models.sizes[rows] > 0]
        if len(new):
            self._begin(new, moved_surfels(inverse(motion[new]), surfels(new, FIRST_SURFELS)))
        if len(old):
            seen = surfels(old, STEP_SURFELS)
            if sight.known_motion is None:
                motion[old] = self._locate(old, seen)
            else:
                self.fit[old] = GOOD_FIT
            calm = angle_between_rad(motion[old], self.motion[old]) < CALM_RAD
            self._add(old[calm], moved_surfels(inverse(motion[old[calm]]), seen[calm]))
        self.motion, self.motion_before = motion, self.motion

    def _begin(self, rows: Rows, seen: Singles) -> None:
        """Guess that the underside mirrors the top, and that the far side is the near one turned half round."""
        centres_m = self.centres_m[rows] = middles_m(seen[:, :3])
        self.lying_axes[rows] = _lying_axes(seen, centres_m)
        mirrored = (seen[:, 5:6] > 0.6) == np.array([False, False, True])[:, None]
        guessed = seen.copy()
        guessed[:, :3] = np.where(mirrored, 2 * centres_m[..., None] - seen[:, :3], seen[:, :3])
        guessed[:, 3:DOUBT] *= np.where(mirrored, -1, 1)
        guessed[:, DOUBT] = GUESS_DOUBT_M2
        self.models.surfels[rows, :, : 2 * FIRST_SURFELS] = np.concatenate([seen, guessed], axis=2)
        self.models.sizes[rows] = 2 * FIRST_SURFELS

    def _locate(self, rows: Rows, seen: Singles) -> Floats:
        back, fit = register(self.models, rows, seen, inverse(self.motion[rows]), ITERATIONS)
        usual = self._usual_fit[rows]
        unsure = (fit < SURE_SHARE * usual) | (angle_between_rad(inverse(back), self.motion[rows]) > QUICK_RAD)
        if unsure.any():
            guess = self._search(rows[unsure], seen[unsure], inverse(back[unsure]))
            back[unsure], fit[unsure] = register(self.models, rows[unsure], seen[unsure], guess, ITERATIONS)
        self.fit[rows], self._usual_fit[rows] = fit, np.where(usual > 0, usual + 0.3 * (fit - usual), fit)
        return inverse(back)

    def _search(self, rows: Rows, seen: Singles, found: Floats) -> Floats:
        """The object may have kept its speed, have tipped the way that it was going, or have spun."""
        last, before = self.motion[rows], self.motion_before[rows]
        found_m, last_m, before_m = (moved(own, self.centres_m[rows, None])[:, 0] for own in (found, last, before))
        hinge = np.cross(found_m - before_m, np.array([0.0, 0, -1]))
        hinge /= sizes(hinge)[:, None] + 1e-9
        turns_rad = [hinge * angle for angle in TOPPLES_RAD] + [0 * hinge + (0, 0, angle) for angle in SPINS_RAD]
        turned = [turn_about(turn_rad, last_m, found_m - last_m) @ last for turn_rad in turns_rad]
        guesses = inverse(np.concatenate([found, last @ inverse(before) @ last, *turned]))
        each = np.arange(len(guesses)) % len(rows)
        backs, fits = register(self.models, rows[each], seen[each, :, :SEARCH_SURFELS], guesses, ITERATIONS)
        scores = (fits - FIT_PER_RAD * angle_between_rad(inverse(backs), last[each])).reshape(-1, len(rows))
        return np.asarray(backs[scores.argmax(axis=0) * len(rows) + np.arange(len(rows))])

    def _add(self, rows: Rows, seen: Singles) -> None:
        """A surfel takes the place of a guess that is its likest, and is added where nothing is like it."""
        models, (places, squares) = self.models, likest(self.models, rows, seen)
        replaces = models.surfels[rows[:, None], DOUBT, places] > 0
        is_new = ~replaces & (squares > NEW_SURFACE_M2)
        ends = models.sizes[rows, None] + is_new.cumsum(axis=1)
        index, own = np.nonzero(replaces | (is_new & (ends <= CAPACITY)))
        models.surfels[rows[index], :, np.where(replaces, places, ends - 1)[index, own]] = seen[index, :, own]
        models.sizes[rows] = ends[:, -1].clip(max=CAPACITY)
