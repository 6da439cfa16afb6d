import { z } from 'zod';

// Twenty tools repeat these, so they carry no descriptions.
export const text = z.string().optional();
export const texts = z.array(z.string()).optional();
export const toggle = z.boolean().optional();
