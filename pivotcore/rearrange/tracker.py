"""Following an unknown object through a student's own clouds.

The model is the first cloud, with a guess at the sides that it does not show. Later clouds are aligned to it, and add
the sides that they show.
"""

import numpy as np

from pivotcore.rearrange.alignment import DOUBT, SURFEL_ROWS, Models, likest, moved_surfels, register, surfels_of
from pivotcore.rearrange.convex import Singles
from pivotcore.rearrange.first_sight import drop_refuted, hidden_sides, lying_axes, middles_m, round_axes
from pivotcore.rearrange.interfaces import Sight
from pivotcore.rearrange.poses import angle_between_rad, flattened, inverse, moved, sizes, turn_about, turned
from pivotcore.trials.interfaces import Flags, Floats, Rows

CAPACITY, FIRST_SURFELS, STEP_SURFELS, SEARCH_SURFELS, FEWEST_POINTS = 1280, 320, 128, 48, 20
NEW_SURFACE_M2 = 0.008**2
ITERATIONS = 8
# A fit under this share of the usual one, or a turn this quick, starts a search: the object may have toppled.
SURE_SHARE, QUICK_RAD = 0.88, 0.2
GOOD_FIT = 0.85  # about that of a right pose, with the default noise
TOPPLES_RAD, SPINS_RAD = (0.4, 0.8, 1.2, -0.5), (-1.0, -0.5, 0.0, 0.5, 1.0)
FIT_PER_RAD, FIT_PER_TILT_RAD = 0.1, 0.1  # what a hypothesis must gain, for each radian that it turns and tips further
CALM_RAD = 0.5  # of turn in a step; only then is a cloud added
HIDDEN_SHARE = 0.4  # of the first cloud's points; fewer fit too many poses to choose among them, or to add to the model
CLEAR_HEIGHT_M = 0.22  # a hand whose fingertips are this high hides nothing
BLIND_STEP_M = 0.005  # what a step with no cloud at all counts for, beside how far the object is pushed
TOUCH_M, GYRATION_M = 0.013, 0.045
LEVEL_RAD = 0.12
REFUTE_EVERY_STEPS = 4


class Tracker:
    def __init__(self, count: int) -> None:
        # Models and their centres stay where the object first lay.
        self.models = Models(np.zeros((count, SURFEL_ROWS, CAPACITY), np.float32), np.zeros(count, np.intp))
        self.centres_m, self.lying_axes, self.round_axes, self._tips_m = np.zeros((4, count, 3))
        self.motion, self.motion_before = np.tile(np.eye(4), (2, count, 1, 1))  # since then; now, and a step ago
        self.fit, self._usual_fit, self._whole_counts = np.zeros((3, count))
        self.blind_m = np.zeros(count)  # how far the object may have been pushed since it was last in clear view
        self._steps = 0

    def follow(self, sight: Sight, tips_m: Floats, rows: Rows) -> None:
        """`sight` and `tips_m` have all rows."""
        points_m, cameras_m = (np.asarray(own, np.float32) for own in (sight.points_m, sight.cameras_m))

        def surfels(own: Rows, wanted: int) -> Singles:
            return surfels_of(points_m[own], cameras_m[own], sight.counts[own], wanted)

        def refute(own: Rows, is_whole: bool) -> None:
            clouds = points_m, cameras_m, sight.counts
            drop_refuted(self.models.surfels, self.models.sizes, own, motion, clouds, is_whole)

        motion, self.fit[rows] = (self.motion if sight.known_motion is None else sight.known_motion).copy(), 0
        is_blind = sight.counts < FEWEST_POINTS
        self._whole_counts = np.where((tips_m[:, 2] > CLEAR_HEIGHT_M) & ~is_blind, sight.counts, self._whole_counts)
        is_hidden = is_blind | (sight.counts < HIDDEN_SHARE * self._whole_counts)
        self.blind_m = is_hidden * (self.blind_m + np.where(is_blind, BLIND_STEP_M, 1e-4))
        if sight.known_motion is None and len(hidden := rows[is_hidden[rows] & (self.models.sizes[rows] > 0)]):
            motion[hidden] = self._pushed(hidden, tips_m[hidden])
        rows = rows[~is_blind[rows]]
        new, old = rows[self.models.sizes[rows] == 0], rows[self.models.sizes[rows] > 0]
        if len(new):
            self._begin(new, moved_surfels(inverse(motion[new]), surfels(new, FIRST_SURFELS)), sight)
            refute(new, is_whole=True)
        if len(old):
            seen = surfels(old, STEP_SURFELS)
            if sight.known_motion is None:
                found = self._locate(old, seen, motion[old], is_hidden[old])
                motion[old] = levelled(found, sight.goal_motion[old], self.centres_m[old])
            else:
                self.fit[old] = GOOD_FIT
            calm = (angle_between_rad(motion[old], self.motion[old]) < CALM_RAD) & ~is_hidden[old]
            if self._steps % REFUTE_EVERY_STEPS == 0:
                refute(old[calm], is_whole=False)
            self._add(old[calm], moved_surfels(inverse(motion[old[calm]]), seen[calm]))
        self.motion, self.motion_before, self._tips_m, self._steps = motion, self.motion, tips_m.copy(), self._steps + 1

    def _begin(self, rows: Rows, seen: Singles, sight: Sight) -> None:
        centres_m = self.centres_m[rows] = middles_m(seen[:, :3])
        keeps_face = sight.goal_motion[rows, 2, 2] > np.cos(LEVEL_RAD)
        self.lying_axes[rows], self._whole_counts[rows] = lying_axes(seen, centres_m), sight.counts[rows]
        self.round_axes[rows] = round_axes(seen, centres_m, sight.cameras_m[rows, 0], keeps_face)
        self.models.surfels[rows, :, : 2 * FIRST_SURFELS] = np.dstack([seen, hidden_sides(seen, centres_m)])
        self.models.sizes[rows] = 2 * FIRST_SURFELS

    def _pushed(self, rows: Rows, tips_m: Floats) -> Floats:
        """Where the hand hides the object, a fingertip that runs into its side is taken to push it along."""
        motion, surfels = self.motion[rows], moved_surfels(self.motion[rows], self.models.surfels[rows])
        squares_m2 = np.square(surfels[:, :3] - tips_m[..., None]).sum(axis=1)
        squares_m2[np.arange(CAPACITY) >= self.models.sizes[rows, None]] = np.inf
        nearest = surfels[np.arange(len(rows)), :, squares_m2.argmin(axis=1)]
        stride_m, centres_m = flattened(tips_m - self._tips_m[rows]), moved(motion, self.centres_m[rows, None])[:, 0]
        is_into = (nearest[:, 3:DOUBT] * stride_m).sum(axis=1) < -0.3 * sizes(stride_m)
        stride_m *= (is_into & (squares_m2.min(axis=1) < TOUCH_M**2))[:, None]
        self.blind_m[rows] += sizes(stride_m)
        lever_m = flattened(nearest[:, :3] - centres_m)
        spin_rad = np.cross(lever_m, stride_m) / (GYRATION_M**2 + sizes(lever_m) ** 2)[:, None]
        return np.asarray(turn_about(spin_rad, nearest[:, :3], stride_m) @ motion)

    def _locate(self, rows: Rows, seen: Singles, guess: Floats, is_hidden: Flags) -> Floats:
        back, fit = register(self.models, rows, seen, inverse(guess), ITERATIONS)
        usual, is_quick = self._usual_fit[rows], angle_between_rad(inverse(back), guess) > QUICK_RAD
        back[is_quick & is_hidden] = inverse(guess[is_quick & is_hidden])
        unsure = ((fit < SURE_SHARE * usual) | is_quick) & ~is_hidden
        if unsure.any():
            guess = self._search(rows[unsure], seen[unsure], inverse(back[unsure]))
            back[unsure], fit[unsure] = register(self.models, rows[unsure], seen[unsure], guess, ITERATIONS)
        self.fit[rows] = fit
        self._usual_fit[rows] = np.where(usual > 0, usual + 0.3 * ~is_hidden * (fit - usual), fit)
        return inverse(back)

    def _search(self, rows: Rows, seen: Singles, found: Floats) -> Floats:
        """The object may have kept its speed, have tipped the way that it was going, or have slid and spun unseen."""
        last, before = self.motion[rows], self.motion_before[rows]
        found_m, last_m, before_m = (moved(own, self.centres_m[rows, None])[:, 0] for own in (found, last, before))
        hinge = np.cross(found_m - before_m, np.array([0.0, 0, -1]))
        hinge /= sizes(hinge)[:, None] + 1e-9
        slide_m = flattened(middles_m(seen[:, :3]) - last_m)
        tipped = [turn_about(hinge * angle, last_m, found_m - last_m) @ last for angle in TOPPLES_RAD]
        slid = [turn_about(0 * hinge + (0, 0, angle), last_m, slide_m) @ last for angle in SPINS_RAD]
        guesses = inverse(np.concatenate([found, last @ inverse(before) @ last, *tipped, *slid]))
        each = np.arange(len(guesses)) % len(rows)
        backs, fits = register(self.models, rows[each], seen[each, :, :SEARCH_SURFELS], guesses, ITERATIONS)
        turns = inverse(backs) @ inverse(last)[each]
        doubts = FIT_PER_RAD * angle_between_rad(turns, np.eye(4)) + FIT_PER_TILT_RAD * np.arccos(
            turns[:, 2, 2].clip(-1, 1)
        )
        scores = (fits - doubts).reshape(-1, len(rows))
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


def levelled(motion: Floats, goal_motion: Floats, centres_m: Floats) -> Floats:
    """An object that lies nearly as it did at first, or as it will at the goal, is taken to lie just so. Else the
    estimate would drift about any axis that the cloud leaves loose."""
    first_up, goal_up = motion[:, :3, 2], turned(motion[:, :3, :3], goal_motion[:, 2, :3])
    as_goal = goal_up[:, 2] > first_up[:, 2] + 0.01
    up = np.where(as_goal[:, None], goal_up, first_up)
    now_m, goal_m = (moved(own, centres_m[:, None])[:, 0] for own in (motion, goal_motion))
    drop_m = (np.where(as_goal[:, None], goal_m, centres_m) - now_m) * (0, 0, 1)
    level = turn_about(np.cross(up, (0, 0, 1)), now_m, drop_m) @ motion
    return np.where((up[:, 2] > np.cos(LEVEL_RAD))[:, None, None], level, motion)
