// ce-kit empties these folders of its home. The names are distinctive, since CE_KIT_HOME may be a folder of the user's.
export const CACHE_FOLDER = 'cached-answers';
export const PROOFS_FOLDER = 'program-proofs';
export const PLUGIN_STATE_FOLDER = 'plugin-state';
